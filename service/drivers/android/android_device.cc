#include "service/drivers/android/android_device.h"

#include "adb/tracker.h"
#include "service/drivers/android/agent/agent.h"
#include "service/drivers/android/driver_chooser.h"
#include "service/drivers/android/hardware_id.h"
#include "service/drivers/android/listings.h"
#include "service/drivers/android/parts.h"
#include "service/drivers/android/uiautomator/uiautomator.h"
#include "service/drivers/android/uiautomator2/install.h"
#include "service/drivers/android/uiautomator2/uiautomator2.h"
#include "service/drivers/android/web/page_reader.h"

namespace uiwire::service {
namespace {

class AndroidConnection final : public DeviceConnection {
 public:
  AndroidConnection(const adb::Transport& device, v1::Driver default_driver,
                    ApkStore& apks, std::atomic<bool>& server_running)
      : default_driver_(default_driver),
        apks_(apks),
        shell_({device.server, device.serial, device.id, &interrupt_}),
        uiautomator2_(shell_, apks, server_running) {}

  bool Offers(v1::Driver name) const override { return chooser_.Offers(name); }

  void SelectDriver(const DriverChoice& choice) override {
    const bool is_named = choice.wanted != v1::DRIVER_UNSPECIFIED;
    chooser_.Choose(
        {is_named ? choice.wanted : default_driver_, choice.suspended});
  }

  Driver& driver() override { return chooser_; }
  Launcher& launcher() override { return *launcher_; }
  Settings& settings() override { return *settings_; }
  absl::StatusOr<Page> ReadPage(const Node& web_view) override {
    return pages_.Read(web_view);
  }
  std::optional<int> HitTest(const Page::Source& page, Point at) override {
    return pages_.HitTest(page, at);
  }

  absl::StatusOr<std::string> Screenshot(Duration limit) const override {
    return TakeAndroidScreenshot(screenshot_shell_, Now() + limit,
                                 has_one_panel_);
  }

  absl::StatusOr<DeviceFacts> Describe(Duration limit) const override {
    using enum Capability;
    ASSIGN_OR_RETURN(const Uia2Installation phone,
                     InspectForUia2(shell_.transport(), Now() + limit));
    DeviceFacts facts = {OneLine(phone.release, 40), {}, {kBack}};
    std::vector<Capability>& able = facts.capabilities;
    if (phone.CanRunServer()) able.push_back(kDrag);  // Both need Android 8.
    if (phone.sdk >= AgentProcess::kOldestSdk) {
      facts.drivers.push_back(v1::DRIVER_AGENT);
      able.insert(able.end(), {kPinch, kUnicodeText, kToasts, kMovingScreens});
    }
    if (phone.HasPinnedServer() || (phone.CanRunServer() && apks_.Load().ok()))
      facts.drivers.push_back(v1::DRIVER_UIAUTOMATOR2);
    facts.drivers.push_back(v1::DRIVER_UIAUTOMATOR);
    return facts;
  }

  absl::StatusOr<SelfReport> ReadHardwareId(Duration limit) const override {
    ASSIGN_OR_RETURN(const auto result,
                     adb_.Within(limit).Query(kHardwareIdCommand));
    return SelfReport{ParseHardwareId(adb_.transport.serial, result.out),
                      ParseBootId(result.out), ParseInstallId(result.out)};
  }

  DeviceSession OpenSession(Duration limit) const override {
    AdbSession adb = adb_.Within(limit);
    adb.interrupt = std::make_shared<adb::Interrupt>();
    adb.transport.interrupt = adb.interrupt.get();
    DeviceSession session;
    session.interrupt = [interrupt = adb.interrupt] { interrupt->Raise(); };
    session.Offer(AndroidApps(adb));
    session.Offer(AndroidCommands(adb));
    session.Offer(AndroidFiles(adb));
    session.Offer(AndroidHardware(adb));
    session.Offer(AndroidLogs(adb));
    session.Offer(AndroidScreenRecorder(adb));
    session.Offer(AndroidStateReader(adb));
    session.Offer(AndroidTunnel(adb));
    return session;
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
  DriverChooser chooser_{shell_,
                         {{v1::DRIVER_UIAUTOMATOR2, &uiautomator2_},
                          {v1::DRIVER_AGENT, &agent_},
                          {v1::DRIVER_UIAUTOMATOR, &uiautomator_}},
                         std::bind_front(&PageReader::Insert, &pages_)};
  const AdbSession adb_ = AdbSession::ForOneLink(shell_.transport());
  const std::unique_ptr<Launcher> launcher_ = AndroidLauncher(adb_);
  const std::unique_ptr<Settings> settings_ = AndroidSettings(adb_, chooser_);
  PageReader pages_{adb_};
  mutable adb::SpareShell screenshot_shell_{adb_.transport};
  mutable std::atomic<bool> has_one_panel_ = false;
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

DeviceServer AndroidDrivers::ServerAt(const adb::Endpoint& server) {
  const auto follow = [this, server](const auto& report) {
    return std::make_shared<adb::Tracker>(
        server, [=, this](const adb::DeviceList& list) {
          report(ListingsOf(server, list,
                            std::bind_front(&AndroidDrivers::Connect, this)));
        });
  };
  return {server.ToString(), follow};
}

v1::GetServiceInfoResponse AndroidDrivers::DescribeSetup() {
  v1::GetServiceInfoResponse info;
  info.set_default_driver(options_.default_driver);
  info.set_apk_folder(ValidUtf8(options_.apk_folder.string()));
  info.set_apk_problem(std::string(apks_.Load().status().message()));
  return info;
}

}  // namespace uiwire::service
