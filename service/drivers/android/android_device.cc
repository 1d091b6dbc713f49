#include "service/drivers/android/android_device.h"

#include "service/drivers/android/agent/agent.h"
#include "service/drivers/android/driver_chooser.h"
#include "service/drivers/android/hardware_id.h"
#include "service/drivers/android/uiautomator/uiautomator.h"
#include "service/drivers/android/uiautomator2/install.h"
#include "service/drivers/android/uiautomator2/uiautomator2.h"

namespace uiwire::service {
namespace {

class AdbShell final : public DeviceShell {
 public:
  explicit AdbShell(const adb::Transport& device)
      : transport_{device.server, device.serial, device.id, &interrupt_} {}

  absl::StatusOr<adb::CommandResult> Run(absl::string_view command,
                                         Instant deadline) const override {
    return adb::Shell(transport_).RunAlone(command, deadline);
  }
  absl::StatusOr<int> RunJob(absl::string_view command, adb::BoundedOutput& out,
                             adb::BoundedOutput& err,
                             Instant deadline) const override {
    return adb::RunJob(transport_, command, out, err, deadline);
  }
  absl::StatusOr<adb::Socket> Start(absl::string_view command,
                                    Instant deadline) const override {
    return transport_.Open(absl::StrCat("exec:", command), deadline);
  }
  absl::StatusOr<adb::Sync> OpenFiles(Instant deadline) const override {
    return adb::Sync::Open(transport_, deadline);
  }
  void Interrupt() override { interrupt_.Raise(); }
  bool SleepUntil(Instant time) const override { return interrupt_.Wait(time); }

 private:
  adb::Interrupt interrupt_;
  const adb::Transport transport_;
};

class AndroidConnection final : public DeviceConnection {
 public:
  AndroidConnection(const adb::Transport& device, v1::Driver default_driver,
                    ApkStore& apks, std::atomic<bool>& server_running)
      : default_driver_(default_driver),
        apks_(apks),
        shell_({device.server, device.serial, device.id, &interrupt_}),
        uiautomator2_(shell_, apks, server_running) {}

  bool Offers(v1::Driver name) const override { return chooser_.Offers(name); }

  Driver& SelectDriver(const DriverChoice& choice) override {
    const bool is_named = choice.wanted != v1::DRIVER_UNSPECIFIED;
    chooser_.Choose(
        {is_named ? choice.wanted : default_driver_, choice.suspended});
    return chooser_;
  }

  absl::StatusOr<std::string> Screenshot(Instant deadline) const override {
    return TakeAndroidScreenshot(shell_.transport(), deadline);
  }

  absl::StatusOr<DeviceFacts> Describe(Instant deadline) const override {
    using enum Capability;
    ASSIGN_OR_RETURN(const Uia2Installation phone,
                     InspectForUia2(shell_.transport(), deadline));
    DeviceFacts facts = {OneLine(phone.release, 40),
                         {},
                         {kBack, kState, kControls, kFiles, kShell}};
    std::vector<Capability>& able = facts.capabilities;
    if (phone.CanRunServer()) able.push_back(kDrag);  // Both need Android 8.
    if (phone.HasPinnedServer() || (phone.CanRunServer() && apks_.Load().ok()))
      facts.drivers.push_back(v1::DRIVER_UIAUTOMATOR2);
    if (phone.sdk >= AgentProcess::kOldestSdk) {
      facts.drivers.push_back(v1::DRIVER_AGENT);
      able.insert(able.end(), {kPinch, kUnicodeText, kToasts, kMovingScreens});
    }
    facts.drivers.push_back(v1::DRIVER_UIAUTOMATOR);
    return facts;
  }

  absl::StatusOr<std::string> ReadHardwareId(Instant deadline) const override {
    const adb::Transport& device = shell_.transport();
    ASSIGN_OR_RETURN(const adb::CommandResult result,
                     adb::Shell(device).RunAlone(kHardwareIdCommand, deadline));
    return ParseHardwareId(device.serial, result.out);
  }

  absl::StatusOr<std::shared_ptr<DeviceShell>> OpenShell() const override {
    return std::make_shared<AdbShell>(shell_.transport());
  }

  void Interrupt() override { interrupt_.Raise(); }

 private:
  const v1::Driver default_driver_;
  ApkStore& apks_;
  adb::Interrupt interrupt_;
  AndroidShell shell_;
  UiAutomator2 uiautomator2_;
  Agent agent_{shell_, [this] { on_screen_change(); }};
  UiAutomator uiautomator_{shell_};
  DriverChooser chooser_{shell_, {&uiautomator2_, &agent_, &uiautomator_}};
};

}  // namespace

std::shared_ptr<DeviceConnection> AndroidDrivers::Connect(
    const adb::Transport& device) {
  const MutexLock lock(mutex_);
  const std::string key = absl::StrCat(device.server.ToString(), "/", device.id,
                                       "/", device.serial);
  return std::make_shared<AndroidConnection>(device, options_.default_driver,
                                             apks_, servers_running_[key]);
}

v1::GetServiceInfoResponse AndroidDrivers::DescribeSetup() {
  v1::GetServiceInfoResponse info;
  info.set_default_driver(options_.default_driver);
  info.set_apk_folder(ValidUtf8(options_.apk_folder.string()));
  info.set_apk_problem(std::string(apks_.Load().status().message()));
  return info;
}

}  // namespace uiwire::service
