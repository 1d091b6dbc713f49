#pragma once

#include "service/drivers/android/listings.h"

namespace uiwire::service::test {

// What the adb server at HOST:PORT says, with `device` behind each of its
// lines.
inline Listings Listed(const adb::Endpoint& server,
                       const std::vector<adb::ListedDevice>& lines,
                       const std::shared_ptr<DeviceConnection>& device) {
  return ListingsOf(server, lines,
                    [device](const adb::Transport&) { return device; });
}

}  // namespace uiwire::service::test
