#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace uiwire::service {

// Makes a document's characters legal XML in UTF-8. Surrogate pairs, written
// as references or as bytes, are joined; what is still illegal becomes U+FFFD.
// A legal document comes back byte for byte.
std::string RepairCharacters(absl::string_view document);

}  // namespace uiwire::service
