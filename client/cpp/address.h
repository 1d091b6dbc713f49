#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace uiwire {

struct Address {
  std::string target;       // For gRPC.
  std::optional<bool> tls;  // If it has a scheme.
  bool is_on_this_host = false;
};

absl::StatusOr<Address> ParseAddress(const std::string& text);

}  // namespace uiwire
