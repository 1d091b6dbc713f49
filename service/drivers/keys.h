#pragma once

#include <optional>

#include "absl/strings/string_view.h"
#include "service/drivers/input.h"

namespace uiwire::service {

// A key or panel by name, in any case and with or without `KEYCODE_`, or a key
// by number. Android sends key 0 for a name it does not know, and reports
// success, so names are checked here.
std::optional<Input> ParseKey(absl::string_view name);

}  // namespace uiwire::service
