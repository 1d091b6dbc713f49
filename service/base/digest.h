#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace uiwire {

// As lower-case hex digits.
std::string Sha256Hex(absl::string_view bytes);

}  // namespace uiwire
