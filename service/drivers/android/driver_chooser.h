#pragma once

#include "service/drivers/android/android_shell.h"
#include "service/drivers/device_connection.h"

namespace uiwire::service {

// Passes each request to the Android driver that is wanted or, if none is
// named, to the first that starts.
// Ownership: borrows its arguments. Threads: the device's worker.
class DriverChooser final : public Driver {
 public:
  using Named = std::pair<v1::Driver, Driver*>;

  // `drivers` has the best first. The last must always start. Only one runs at
  // a time, since Android allows one automation client.
  DriverChooser(AndroidShell& shell, std::vector<Named> drivers)
      : shell_(shell), drivers_(std::move(drivers)) {}

  bool Offers(v1::Driver name) const;
  void Choose(const DriverChoice& choice) { choice_ = choice; }

  Reading Capture() override;
  std::optional<std::vector<Window>> ListWindows() override;
  std::optional<std::vector<Window>> ListAppWindows() override;
  absl::Status Check(const Input& input) override;
  absl::Status Send(const Input& input, const Gate& gate) override;
  absl::Status SendTo(const NodeHandle& node, const Input& input,
                      const Gate& gate) override;
  ScreenPtr ReadNode(const NodeHandle& node) override;
  bool HasFocus(const Node& field) override;
  std::optional<Rect> Display() override { return shell_.Display(rotation_); }
  void Stop() override;

 private:
  absl::StatusOr<Driver*> StartChosen();
  bool has_fallen_back() const {
    return choice_.wanted == v1::DRIVER_UNSPECIFIED && failed_ > 0;
  }

  AndroidShell& shell_;
  const std::vector<Named> drivers_;
  DriverChoice choice_;
  size_t failed_ = 0;  // How many of the first drivers would not start.
  std::string fallback_reason_;
  Instant fell_back_at_;
  int rotation_ = 0;
};

}  // namespace uiwire::service
