#pragma once

#include <string>

#include "absl/status/status.h"

namespace uiwire::service {

// The contents of PEM files. Each may be empty.
struct TlsFiles {
  std::string certificate;
  std::string key;
  std::string authority;  // Whom to trust to name the peer.

  // Says what gRPC would only log: that a file is not what it should be.
  absl::Status Check() const;
};

}  // namespace uiwire::service
