#include "service/drivers/android/android_device.h"

#include "service/base/log.h"
#include "service/base/text.h"
#include "service/drivers/android/dumpsys.h"
#include "service/drivers/android/shell_input.h"
#include "service/drivers/android/uiautomator/uiautomator.h"
#include "service/drivers/android/uiautomator2/install.h"
#include "service/drivers/android/uiautomator2/uiautomator2.h"

namespace uiwire::service {
namespace {

class AndroidDriver final : public Driver {
 public:
  AndroidDriver(const adb::Transport& device, v1::Driver default_driver,
                ApkStore& apks, std::atomic<bool>& server_running)
      : default_driver_(default_driver),
        apks_(apks),
        shell_({device.server, device.serial, device.id, &interrupt_}),
        server_(shell_, apks, server_running) {}

  bool CanBe(v1::Driver driver) const override {
    return driver == v1::DRIVER_UIAUTOMATOR ||
           driver == v1::DRIVER_UIAUTOMATOR2;
  }

  void Choose(v1::Driver wanted) override {
    wanted_ = wanted == v1::DRIVER_UNSPECIFIED ? default_driver_ : wanted;
  }

  void Suspend(bool suspended) override { suspended_ = suspended; }

  Reading Capture() override {
    const absl::StatusOr<bool> fast = UseServer();
    if (!fast.ok()) return {.screen = fast.status(), .driver = wanted_};
    Reading reading =
        *fast ? fast_.Capture() : CaptureWithUiAutomator(shell_, cache_);
    if (reading.screen.ok()) rotation_ = (*reading.screen)->rotation();
    if (!*fast && wanted_ == v1::DRIVER_UNSPECIFIED) {
      reading.driver_note = fallback_reason_;
      // What held the phone, such as another tool, may stop the server too.
      if (ReasonOf(reading.screen.status()) == v1::REASON_UIAUTOMATOR_FAILED &&
          Now() > fell_back_at_ + 5s) {
        fallback_reason_.clear();
      }
    }
    return reading;
  }

  std::optional<std::vector<Window>> ListWindows() override {
    std::optional<std::vector<Window>> windows;
    if (UseServer().value_or(false)) windows = fast_.ListWindows();
    return windows ? windows : shell_.KeyboardWindows();
  }

  absl::Status Check(const Input& input) override {
    if (InputCommand(input).ok()) return absl::OkStatus();  // Both drivers can.
    ASSIGN_OR_RETURN(const bool fast, UseServer());
    if (fast) return UiAutomator2::Check(input);
    Error refusal(InputCommand(input).status());
    if (wanted_ != v1::DRIVER_UNSPECIFIED) return refusal;
    return refusal.Append(", but ")
        .Append(fallback_reason_)
        .Remedy("Run `uiwire doctor`.");
  }

  absl::Status Send(const Input& input, const Gate& gate) override {
    if (suspended_) return shell_.Send(input, gate);
    ASSIGN_OR_RETURN(const bool fast, UseServer());
    return fast ? fast_.Send(input, gate) : shell_.Send(input, gate);
  }

  std::optional<Rect> Display() override { return shell_.Display(rotation_); }

  void StopOnDevice() override {
    server_.Stop();
    fallback_reason_.clear();
  }

  absl::StatusOr<std::string> Screenshot(Instant deadline) const override {
    return TakeAndroidScreenshot(shell_.transport(), deadline);
  }

  absl::StatusOr<v1::GetDeviceResponse> Describe(
      Instant deadline) const override {
    ASSIGN_OR_RETURN(const Uia2Installation phone,
                     InspectForUia2(shell_.transport(), deadline));
    v1::GetDeviceResponse facts;
    facts.set_os_version(OneLine(phone.release, 40));
    for (const char* capability :
         {"back", "state", "controls", "files", "shell"})
      facts.add_capabilities(capability);
    if (phone.CanRunServer())
      facts.add_capabilities("drag");  // Both came with Android 8.
    if (phone.HasPinnedServer() ||
        (phone.CanRunServer() && apks_.Load().ok())) {
      facts.add_drivers(v1::DRIVER_UIAUTOMATOR2);
      for (const char* capability :
           {"pinch", "unicode_text", "toasts", "moving_screens"}) {
        facts.add_capabilities(capability);
      }
    }
    facts.add_drivers(v1::DRIVER_UIAUTOMATOR);
    return facts;
  }

  absl::StatusOr<adb::Transport> ShellAccess() const override {
    adb::Transport transport = shell_.transport();
    transport.interrupt = nullptr;
    return transport;
  }

  void Interrupt() override { interrupt_.Raise(); }

 private:
  // Readies the driver that is wanted, and returns whether it is uiautomator2.
  absl::StatusOr<bool> UseServer() {
    if (suspended_) {
      return Error(v1::REASON_DRIVER_CONFLICT,
                   "a test is running on the phone, and Android lets only one "
                   "program read the screen")
          .Remedy("Call again when the test has ended.");
    }
    const bool may_fall_back = wanted_ == v1::DRIVER_UNSPECIFIED;
    if (wanted_ == v1::DRIVER_UIAUTOMATOR2 ||
        (may_fall_back && fallback_reason_.empty())) {
      const absl::Status ready = server_.Ensure();
      if (ready.ok()) {
        fallback_reason_.clear();
        return true;
      }
      // A link that is down says nothing about the server.
      if (!may_fall_back || IsRetryable(ready) ||
          ReasonOf(ready) == v1::REASON_DEVICE_UNAUTHORIZED) {
        return ready;
      }
      fallback_reason_ = std::string(ready.message());
      fell_back_at_ = Now();
      LogWarning(
          "falling back to uiautomator",
          {{"device", shell_.transport().serial}, {"cause", fallback_reason_}});
    }
    server_.Stop();  // It would kill every dump.
    return false;
  }

  const v1::Driver default_driver_;
  ApkStore& apks_;
  v1::Driver wanted_ = v1::DRIVER_UNSPECIFIED;
  adb::Interrupt interrupt_;
  AndroidShell shell_;
  Uia2Server server_;
  UiAutomator2 fast_{server_, shell_};
  ScreenCache cache_;
  std::string fallback_reason_;
  Instant fell_back_at_;
  int rotation_ = 0;
  bool suspended_ = false;
};

}  // namespace

std::shared_ptr<Driver> AndroidDrivers::Make(const adb::Transport& device) {
  const std::lock_guard lock(mutex_);
  const std::string key = absl::StrCat(device.server.ToString(), "/", device.id,
                                       "/", device.serial);
  return std::make_shared<AndroidDriver>(device, options_.default_driver, apks_,
                                         servers_running_[key]);
}

}  // namespace uiwire::service
