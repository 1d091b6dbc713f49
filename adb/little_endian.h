#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace uiwire::adb {

inline std::string ToLittleEndian(uint32_t value) {
  std::string bytes;
  for (int shift = 0; shift < 32; shift += 8)
    bytes.push_back(static_cast<char>(value >> shift));
  return bytes;
}

// Of up to eight bytes.
inline uint64_t FromLittleEndian(absl::string_view bytes) {
  uint64_t value = 0;
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte)
    value = value << 8 | static_cast<uint8_t>(*byte);
  return value;
}

}  // namespace uiwire::adb
