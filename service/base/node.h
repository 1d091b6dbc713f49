#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace uiwire::service {

// This service's name in a farm, or empty. Set it before any thread starts.
void SetNodeName(std::string name);
const std::string& NodeName();

// A random id that, in a farm, also says which node it is from.
std::string NewId(size_t random_bytes);

// Empty for an id that names no node.
absl::string_view NodeOfId(absl::string_view id);

}  // namespace uiwire::service
