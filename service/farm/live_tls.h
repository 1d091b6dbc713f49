#pragma once

#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/security/tls_certificate_provider.h>
#include <grpcpp/security/tls_credentials_options.h>

#include <memory>

#include "adb/socket.h"
#include "service/base/tls.h"

namespace uiwire::service {

// TLS credentials that follow their files. gRPC's own file watcher would take
// in a certificate whose key has yet to be replaced, so it watches checked
// copies in memory instead. Ownership: must outlive what uses its credentials.
// Threads: Reload() on one; the rest on any.
class LiveTls {
 public:
  explicit LiveTls(TlsFiles files);

  // New connections get a change within a second. Files that are no good are
  // logged, and the last good ones stay.
  void Reload();

  // With an authority, it requires a client certificate.
  std::shared_ptr<grpc::ServerCredentials> ServerCredentials() const;
  std::shared_ptr<grpc::ChannelCredentials> ChannelCredentials() const;

 private:
  void CopyFiles();
  void Watch(grpc::experimental::TlsCredentialsOptions& options) const;

  TlsFiles files_;
  const bool has_identity_;
  const bool has_authority_;
  absl::Status problem_;
  adb::Fd identity_;  // The key and the certificate in one, so that they change
                      // together.
  adb::Fd authority_;
  std::shared_ptr<grpc::experimental::CertificateProviderInterface> provider_;
};

}  // namespace uiwire::service
