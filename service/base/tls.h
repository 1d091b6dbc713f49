#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace uiwire::service {

struct PemFile {
  std::string path;  // Empty for none.
  std::string text;
  bool operator==(const PemFile&) const = default;
};

struct TlsFiles {
  PemFile certificate;
  PemFile key;
  PemFile authority;  // Whom to trust to name the peer.

  // Says what gRPC would only log: that a file is not what it should be.
  absl::Status Check() const;
  // The files as they are now, checked.
  absl::StatusOr<TlsFiles> Reread() const;
  bool operator==(const TlsFiles&) const = default;
};

}  // namespace uiwire::service
