#pragma once

#include <functional>
#include <memory>
#include <string>

#include "service/drivers/device_connection.h"

namespace uiwire::service {

// A device that the operator names, and that no adb server announces.
struct FixedDevice {
  struct Presence {
    bool online = false;
    std::string model;
    bool operator==(const Presence&) const = default;
  };

  std::string name;
  std::string qualified_name;
  v1::Platform platform = v1::PLATFORM_UNSPECIFIED;
  v1::Driver driver = v1::DRIVER_UNSPECIFIED;
  std::function<std::shared_ptr<DeviceConnection>()> connect;

  // Reports its presence and each change, until the result is destroyed.
  std::function<std::shared_ptr<void>(std::function<void(const Presence&)>)>
      follow;
};

}  // namespace uiwire::service
