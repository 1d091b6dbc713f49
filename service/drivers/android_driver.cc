#include "service/drivers/android_driver.h"

#include "service/drivers/android_shell.h"
#include "service/drivers/shell_input.h"
#include "service/drivers/uiautomator.h"

namespace uiwire {
namespace {

class AndroidDriver final : public Driver {
 public:
  explicit AndroidDriver(adb::Transport transport)
      : transport_{transport.server, transport.serial, transport.id,
                   &interrupt_},
        shell_(transport_) {}

  void Choose(v1::Driver) override {}

  Reading Capture() override {
    Reading reading = CaptureWithUiAutomator(shell_, cache_);
    if (reading.screen.ok()) rotation_ = (*reading.screen)->rotation();
    return reading;
  }

  absl::Status Check(const Input& input) override {
    return InputCommand(input).status();
  }

  absl::Status Send(const Input& input, const Gate& gate) override {
    return shell_.Send(input, gate);
  }

  std::optional<Rect> Display() override { return shell_.Display(rotation_); }

  void Rest() override {}

  absl::StatusOr<std::string> Screenshot(Instant deadline) const override {
    return TakeAndroidScreenshot(transport_, deadline);
  }

  void Interrupt() override { interrupt_.Raise(); }

 private:
  adb::Interrupt interrupt_;
  const adb::Transport transport_;
  AndroidShell shell_;
  ScreenCache cache_;
  int rotation_ = 0;
};

}  // namespace

std::shared_ptr<Driver> MakeAndroidDriver(adb::Transport transport) {
  return std::make_shared<AndroidDriver>(std::move(transport));
}

}  // namespace uiwire
