#pragma once

#include <cstddef>
#include <string>

namespace uiwire::service {

// `bytes` bytes from the system's secure generator, as hex digits.
std::string RandomHex(size_t bytes);

}  // namespace uiwire::service
