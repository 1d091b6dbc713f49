#include "service/farm/live_tls.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "service/base/log.h"

namespace uiwire::service {
namespace {

// Keeps the descriptor's number, which is in the path that gRPC watches.
void ReplaceContents(adb::Fd& file, const std::string& text) {
  adb::Fd copy(memfd_create("tls", MFD_CLOEXEC));
  if (write(copy.get(), text.data(), text.size()) != std::ssize(text)) return;
  if (file.get() < 0) {
    file = std::move(copy);
  } else {
    dup3(copy.get(), file.get(), O_CLOEXEC);
  }
}

std::string PathOf(const adb::Fd& file, bool is_used) {
  return is_used ? absl::StrCat("/proc/self/fd/", file.get()) : "";
}

}  // namespace

LiveTls::LiveTls(TlsFiles files)
    : files_(std::move(files)),
      has_identity_(!files_.certificate.path.empty()),
      has_authority_(!files_.authority.path.empty()) {
  CopyFiles();
  const std::string identity = PathOf(identity_, has_identity_);
  provider_ =
      std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
          identity, identity, PathOf(authority_, has_authority_),
          /*refresh_interval_sec=*/1);
}

void LiveTls::CopyFiles() {
  ReplaceContents(identity_, files_.certificate.text + "\n" + files_.key.text);
  ReplaceContents(authority_, files_.authority.text);
}

void LiveTls::Reload() {
  absl::StatusOr<TlsFiles> now = files_.Reread();
  const LogFields which = {{"certificate", files_.certificate.path},
                           {"authority", files_.authority.path},
                           {"cause", std::string(now.status().message())}};
  if (std::exchange(problem_, now.status()) != now.status() && !now.ok())
    LogWarning("the TLS files are ignored, and the last good ones stay", which);
  if (!now.ok() || *now == files_) return;
  files_ = *std::move(now);
  CopyFiles();
  LogInfo("the TLS files were reloaded", which);
}

void LiveTls::Watch(grpc::experimental::TlsCredentialsOptions& options) const {
  if (has_identity_) options.watch_identity_key_cert_pairs();
  if (has_authority_) options.watch_root_certs();
}

std::shared_ptr<grpc::ServerCredentials> LiveTls::ServerCredentials() const {
  grpc::experimental::TlsServerCredentialsOptions options(provider_);
  Watch(options);
  options.set_cert_request_type(
      has_authority_
          ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
          : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE);
  return grpc::experimental::TlsServerCredentials(options);
}

std::shared_ptr<grpc::ChannelCredentials> LiveTls::ChannelCredentials() const {
  grpc::experimental::TlsChannelCredentialsOptions options;
  options.set_certificate_provider(provider_);
  Watch(options);
  return grpc::experimental::TlsCredentials(options);
}

}  // namespace uiwire::service
