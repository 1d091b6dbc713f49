#pragma once

#include <functional>
#include <string>

#include "absl/strings/string_view.h"

namespace uiwire::service {

// Rewrites a well-formed hierarchy with every field emptied, and with `scrub`
// applied to all other texts and descriptions.
std::string RedactXml(absl::string_view xml,
                      const std::function<void(std::string&)>& scrub);

}  // namespace uiwire::service
