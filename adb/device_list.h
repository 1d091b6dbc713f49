#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace uiwire::adb {

struct ListedDevice {
  std::string serial;
  std::string state;  // `device`, `offline`, `no permissions`, ...
  std::string model;
  uint64_t transport_id = 0;  // 0 when the server does not report it.

  bool operator==(const ListedDevice&) const = default;
};

// Parses the short or the long form of `host:devices`. Serials and states may
// hold spaces. Lines that are neither form are skipped.
std::vector<ListedDevice> ParseDeviceList(absl::string_view text);

}  // namespace uiwire::adb
