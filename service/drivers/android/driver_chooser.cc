#include "service/drivers/android/driver_chooser.h"

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "service/base/log.h"
#include "service/drivers/android/shell_input.h"

namespace uiwire::service {

bool DriverChooser::Offers(v1::Driver name) const {
  return std::ranges::count(drivers_, name, &Named::first) > 0;
}

absl::StatusOr<Driver*> DriverChooser::StartChosen() {
  if (choice_.suspended) {
    return Error(v1::REASON_DRIVER_CONFLICT,
                 "a test is running on the phone, and Android lets only one "
                 "program read the screen")
        .Remedy("Call again when the test has ended.");
  }
  const bool is_named = choice_.wanted != v1::DRIVER_UNSPECIFIED;
  for (size_t i = is_named ? 0 : failed_;; ++i) {
    const auto [name, driver] = drivers_[i];
    if (is_named && name != choice_.wanted) continue;
    for (const auto& [other_name, other] : drivers_) {
      if (other != driver) other->Stop();
    }
    const absl::Status started = driver->Start();
    if (started.ok()) {
      failed_ = std::min(failed_, i);
      return driver;
    }
    // A link that is down says nothing about the driver.
    if (is_named ||
        (IsRetryable(started) && CauseOf(started) != Cause::kUnreadable) ||
        ReasonOf(started) == v1::REASON_DEVICE_UNAUTHORIZED)
      return started;
    failed_ = i + 1;
    fallback_reason_ = absl::StrCat(i == 0 ? "" : fallback_reason_ + "; and ",
                                    started.message());
    fell_back_at_ = Now();
    LogWarning("falling back to " +
                   absl::AsciiStrToLower(absl::StripPrefix(
                       v1::Driver_Name(drivers_[failed_].first), "DRIVER_")),
               {{"device", shell_.transport().serial},
                {"cause", std::string(started.message())}});
  }
}

Reading DriverChooser::Capture() {
  const absl::StatusOr<Driver*> driver = StartChosen();
  if (!driver.ok())
    return {.screen = driver.status(), .driver = choice_.wanted};
  Reading reading = (*driver)->Capture();
  if (reading.screen.ok()) rotation_ = (*reading.screen)->rotation();
  if (!has_fallen_back()) return reading;
  reading.driver_note = fallback_reason_;
  // What holds the phone, such as another tool, may have stopped the others
  // too.
  if (ReasonOf(reading.screen.status()) == v1::REASON_UIAUTOMATOR_FAILED &&
      Now() > fell_back_at_ + 5s)
    failed_ = 0;
  return reading;
}

std::optional<std::vector<Window>> DriverChooser::ListWindows() {
  const absl::StatusOr<Driver*> driver = StartChosen();
  const auto windows = driver.ok() ? (*driver)->ListWindows() : std::nullopt;
  return windows ? windows : shell_.KeyboardWindows();
}

std::optional<std::vector<Window>> DriverChooser::ListAppWindows() {
  const absl::StatusOr<Driver*> driver = StartChosen();
  const auto windows = driver.ok() ? (*driver)->ListWindows() : std::nullopt;
  return windows ? windows : shell_.AppWindows();
}

absl::Status DriverChooser::Check(const Input& input) {
  if (InputCommand(input).ok()) return absl::OkStatus();  // Every driver can.
  ASSIGN_OR_RETURN(Driver * driver, StartChosen());
  absl::Status able = driver->Check(input);
  if (able.ok() || !has_fallen_back()) return able;
  return Error(able)
      .Append(", but " + fallback_reason_)
      .Remedy("Run `uiwire doctor`.");
}

absl::Status DriverChooser::Send(const Input& input, const Gate& gate) {
  if (choice_.suspended) return shell_.Send(input, gate);
  ASSIGN_OR_RETURN(Driver * driver, StartChosen());
  return driver->Send(input, gate);
}

absl::Status DriverChooser::SendTo(const NodeHandle& node, const Input& input,
                                   const Gate& gate) {
  ASSIGN_OR_RETURN(Driver * driver, StartChosen());
  return driver->SendTo(node, input, gate);
}

ScreenPtr DriverChooser::ReadNode(const NodeHandle& node) {
  const absl::StatusOr<Driver*> driver = StartChosen();
  return driver.ok() ? (*driver)->ReadNode(node) : nullptr;
}

bool DriverChooser::HasFocus(const Node& field) {
  const absl::StatusOr<Driver*> driver = StartChosen();
  return driver.ok() && (*driver)->HasFocus(field);
}

void DriverChooser::Stop() {
  for (const auto& [name, driver] : drivers_) driver->Stop();
  failed_ = 0;
}

}  // namespace uiwire::service
