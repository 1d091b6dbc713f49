#pragma once

#include "service/drivers/android/android_driver.h"
#include "service/drivers/android/android_shell.h"
#include "service/drivers/android/settings.h"
#include "service/drivers/device_connection.h"

namespace uiwire::service {

// Passes each request to the Android driver that is wanted or, if none is
// named, to the first that starts.
// Ownership: borrows its arguments. Threads: the device's worker.
class DriverChooser final : public Driver {
 public:
  // `drivers` has the best first. The last must always start.
  DriverChooser(AndroidShell& shell, std::vector<AndroidDriver*> drivers)
      : shell_(shell), drivers_(std::move(drivers)) {}

  bool Offers(v1::Driver name) const;
  void Choose(const DriverChoice& choice) { choice_ = choice; }

  Reading Capture() override;
  std::optional<std::vector<Window>> ListWindows() override;
  absl::Status Check(const Input& input) override;
  absl::Status Send(const Input& input, const Gate& gate) override;
  absl::Status SendTo(const NodeHandle& node, const Input& input,
                      const Gate& gate) override;
  ScreenPtr ReadNode(const NodeHandle& node) override;
  bool HasFocus(const Node& field) override;
  std::optional<Rect> Display() override { return shell_.Display(rotation_); }
  absl::StatusOr<std::string> ReadSetting(
      const input::Setting& setting) override {
    return AndroidSettings(shell_).Read(setting);
  }
  void StopOnDevice() override;

 private:
  absl::StatusOr<AndroidDriver*> StartChosen();
  bool has_fallen_back() const {
    return choice_.wanted == v1::DRIVER_UNSPECIFIED && failed_ > 0;
  }

  AndroidShell& shell_;
  const std::vector<AndroidDriver*> drivers_;
  DriverChoice choice_;
  size_t failed_ = 0;  // How many of the first drivers would not start.
  std::string fallback_reason_;
  Instant fell_back_at_;
  int rotation_ = 0;
};

}  // namespace uiwire::service
