#pragma once

#include <string>

#include "service/drivers/android/android_shell.h"

namespace uiwire::service {

// The settings that Android's shell can read and change: all but the clipboard.
// Ownership: borrows the shell. Threads: the device's worker.
class AndroidSettings {
 public:
  explicit AndroidSettings(AndroidShell& shell) : shell_(shell) {}

  // UNSUPPORTED if this release cannot, or if it would cut the link to the
  // phone.
  absl::Status Check(const input::Setting& setting);
  absl::StatusOr<std::string> Read(const input::Setting& setting);
  // NOT_CONFIRMED if it does not read back.
  absl::Status Write(const input::Setting& setting, const Gate& gate);

 private:
  absl::StatusOr<int> Sdk();
  absl::StatusOr<bool> IsOnWifi();
  absl::StatusOr<std::string> WriteCommand(const input::Setting& setting);

  AndroidShell& shell_;
};

}  // namespace uiwire::service
