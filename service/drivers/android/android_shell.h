#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "adb/shell.h"
#include "service/drivers/driver.h"
#include "service/drivers/real_time.h"

namespace uiwire::service {

// What the service does through Android's own commands, on any driver.
// Errors are already in callers' terms. Threads: the device's worker.
class AndroidShell {
 public:
  explicit AndroidShell(adb::Transport transport)
      : shell_(std::move(transport)) {}

  // For our own frequent commands, on the long-lived shell.
  absl::StatusOr<adb::CommandResult> Run(absl::string_view command,
                                         Duration limit);

  // For anything else, on a socket of its own.
  absl::StatusOr<adb::CommandResult> RunAlone(absl::string_view command);

  absl::Status Send(const Input& input, const Gate& gate);

  const adb::Transport& transport() const { return shell_.transport(); }

  // The keyboard's window, if it is up. Unset if the device does not say.
  std::optional<std::vector<Window>> KeyboardWindows();
  std::optional<std::vector<Window>> AppWindows();
  // The processes that have Android's dialog about not responding.
  std::optional<std::vector<std::string>> HungApps();

  // `rotation` is used when the device gives only its upright size.
  std::optional<Rect> Display(int rotation);

 private:
  absl::Status Connect();
  std::optional<bool> KeyboardIsShown();

  adb::Shell shell_;
};

// A PNG file, by `screencap` on a socket of its own. `has_one_panel` remembers
// that of a phone, which saves asking again.
absl::StatusOr<std::string> TakeAndroidScreenshot(
    adb::SpareShell& shell, Instant deadline, std::atomic<bool>& has_one_panel);

}  // namespace uiwire::service
