#pragma once

#include <grpcpp/server_context.h>

#include <filesystem>
#include <optional>
#include <string>

#include "service/base/mutex.h"
#include "service/farm/membership.h"
#include "service/rpc/tokens.h"

namespace uiwire::service {

// Tells who is calling, from a bearer token or else a client certificate.
// Threads: any.
class Authenticator {
 public:
  // With neither a file nor certificates, anyone may do anything. `farm`, which
  // may be null, verifies forwarded calls.
  Authenticator(std::filesystem::path token_file, bool has_certificates,
                const Membership* farm)
      : token_file_(std::move(token_file)),
        has_certificates_(has_certificates),
        farm_(farm) {}

  // Reads the file, and returns whether it has changed. After an error the last
  // good one stays in force.
  absl::StatusOr<bool> Reload();

  absl::StatusOr<IdentityPtr> Identify(
      const grpc::ServerContextBase& context) const;

 private:
  const std::filesystem::path token_file_;
  const bool has_certificates_;
  const Membership* const farm_;
  mutable Mutex mutex_;
  std::optional<std::string> text_ ABSL_GUARDED_BY(mutex_);
  Tokens tokens_ ABSL_GUARDED_BY(mutex_);
};

// The value of a request header, if it was sent.
std::optional<absl::string_view> FindHeader(
    const grpc::ServerContextBase& context, const char* name);

}  // namespace uiwire::service
