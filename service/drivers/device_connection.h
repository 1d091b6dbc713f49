#pragma once

#include "service/drivers/device_shell.h"
#include "service/drivers/driver.h"

namespace uiwire::service {

enum class Capability {
  kBack,
  kState,
  kControls,
  kFiles,
  kShell,
  kDrag,
  kPinch,
  kUnicodeText,
  kToasts,
  kMovingScreens
};

// As GetDevice gives it.
inline const char* CapabilityName(Capability capability) {
  constexpr const char* kNames[] = {
      "back", "state", "controls",     "files",  "shell",
      "drag", "pinch", "unicode_text", "toasts", "moving_screens"};
  return kNames[static_cast<int>(capability)];
}

struct DeviceFacts {
  std::string os_version;
  std::vector<v1::Driver> drivers;  // The best first.
  std::vector<Capability> capabilities;
};

struct DriverChoice {
  v1::Driver wanted = v1::DRIVER_UNSPECIFIED;  // Unspecified is the default.
  // A program on the device needs its one automation connection, so the screen
  // cannot be read.
  bool suspended = false;
};

// All that one device offers, for as long as the link to it lasts.
// Threads: any, except for SelectDriver().
class DeviceConnection {
 public:
  virtual ~DeviceConnection() = default;

  // Whether that driver is for this device's platform.
  virtual bool Offers(v1::Driver driver) const = 0;
  // Only for the device's worker. It is always the same object.
  virtual Driver& SelectDriver(const DriverChoice& choice) = 0;
  // A PNG file.
  virtual absl::StatusOr<std::string> Screenshot(Instant deadline) const = 0;
  virtual absl::StatusOr<DeviceFacts> Describe(Instant deadline) const = 0;
  // What no other device calls itself. Empty if it has no such name.
  virtual absl::StatusOr<std::string> ReadHardwareId(Instant) const {
    return "";
  }
  // UNSUPPORTED if the device has none.
  virtual absl::StatusOr<std::shared_ptr<DeviceShell>> OpenShell() const = 0;
  // Fails every blocked and later call.
  virtual void Interrupt() = 0;

  // For a driver that learns of changes: what it calls when the screen may have
  // changed. The worker sets it before any other use. It only enqueues.
  std::function<void()> on_screen_change;
};

}  // namespace uiwire::service
