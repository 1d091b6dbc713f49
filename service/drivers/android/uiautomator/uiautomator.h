#pragma once

#include "service/drivers/android/android_shell.h"
#include "service/drivers/android/shell_input.h"

namespace uiwire::service {

// Reads with Android's own `uiautomator dump`, and drives with `input`.
// Ownership: borrows the shell.
class UiAutomator final : public Driver {
 public:
  explicit UiAutomator(AndroidShell& shell) : shell_(shell) {}

  Reading Capture() override;
  absl::Status Check(const Input& input) override {
    return InputCommand(input).status();
  }
  absl::Status Send(const Input& input, const Gate& gate) override {
    return shell_.Send(input, gate);
  }

 private:
  AndroidShell& shell_;
  ScreenCache cache_;
};

}  // namespace uiwire::service
