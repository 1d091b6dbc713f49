#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/options.h"
#include "client/cli/print.h"

namespace uiwire::cli {
namespace {

// Checks each link from this program to the screens, and prints as it goes.
class Doctor {
 public:
  Doctor(Session& session, bool deep)
      : session_(session),
        deep_(deep),
        named_(deep ? std::exchange(session.driver, v1::DRIVER_UNSPECIFIED)
                    : session.driver) {}

  void Run() {
    if (!CheckService())
      throw Failure(kNoService,
                    "The service must run before the rest can be checked.");
    CheckAdbAndDevices();
    if (failures_ > 0)
      throw Failure(kDeviceProblem, absl::StrFormat("%d to fix.", failures_));
  }

 private:
  enum Verdict { kGood, kWarning, kBad };

  void Report(Verdict verdict, const std::string& subject,
              const std::string& finding, const std::string& fix = "") {
    constexpr const char* kNames[] = {"ok", "warn", "FAIL"};
    failures_ += verdict == kBad;
    if (session_.json) {
      std::cout << nlohmann::json{{"verdict", kNames[verdict]},
                                  {"subject", subject},
                                  {"finding", finding},
                                  {"fix", fix}}
                       .dump(-1, ' ', false,
                             nlohmann::json::error_handler_t::replace)
                << std::endl;
      return;
    }
    std::cout << absl::StrFormat("%-4s  %s: %s", kNames[verdict],
                                 Printable(subject), Printable(finding))
              << (fix.empty() ? "" : "\n      fix: " + Printable(fix))
              << std::endl;
  }

  void ReportError(const std::string& subject, const grpc::Status& status) {
    const std::optional<v1::ErrorDetail> detail = GetErrorDetail(status);
    Report(kBad, subject, status.error_message(),
           detail ? detail->remedy() : kHowToStartService);
  }

  bool CheckService() {
    const std::string subject = "service at " + session_.address;
    const grpc::Status status =
        session_.Try(&v1::DeviceService::Stub::GetServiceInfo,
                     v1::GetServiceInfoRequest(), info_);
    if (!status.ok()) {
      ReportError(subject, status);
      return false;
    }
    Report(kGood, subject, "version " + info_.version());
    if (!info_.state_problem().empty())
      Report(kBad, "state", info_.state_problem(),
             "Free space on the disk of the service's --state_dir.");
    if (!info_.caller().empty())
      Report(kGood, "caller",
             info_.caller() + ", with the class " +
                 ShortName(*v1::Risk_descriptor(), info_.granted_risk()));
    if (info_.apk_problem().empty()) {
      Report(kGood, "APKs",
             "both are in " + info_.apk_folder() + " and match their hashes");
    } else if (info_.default_driver() == v1::DRIVER_UIAUTOMATOR2) {
      Report(kWarning, "APKs", info_.apk_problem(), kHowToGetApks);
    }
    return true;
  }

  void CheckAdbAndDevices() {
    v1::ListDevicesResponse list;
    const grpc::Status status = session_.Try(
        &v1::DeviceService::Stub::ListDevices, v1::ListDevicesRequest(), list);
    if (!status.ok()) return ReportError("adb", status);
    for (const std::string& node : list.unreachable_nodes())
      Report(kBad, "node " + node, "it lists no devices",
             "Check uiwired and adb on its host.");
    for (const std::string& server : list.unreachable_adb_servers()) {
      Report(kBad, "adb", server + " does not answer",
             "Run `adb start-server` on its host.");
    }
    if (list.devices().empty()) {
      Report(kBad, "adb", "it answers, but no device is attached",
             "Plug a phone in, and turn on USB debugging in its developer "
             "options.");
    } else if (list.unreachable_adb_servers().empty()) {
      Report(kGood, "adb",
             absl::StrFormat("devices attached: %d", list.devices_size()));
    }
    if (!session_.serial.empty()) CheckDevice(session_.serial, session_.serial);
    for (const v1::DeviceInfo& device : list.devices()) {
      if (session_.serial.empty()) {
        CheckDevice(device.serial(), device.qualified_name());
      } else if (session_.serial != device.serial() &&
                 session_.serial != device.qualified_name()) {
        continue;
      }
      ReportHealth(device);
    }
  }

  void ReportHealth(const v1::DeviceInfo& device) {
    const std::string put_back =
        "`uiwire in-service -s " + device.qualified_name() + "`";
    if (device.out_of_service())
      Report(kWarning, device.serial(),
             "it is out of service. " + device.out_of_service_note(),
             "Run " + put_back + " once it is fit.");
    for (const v1::DeviceFault& fault : device.faults()) {
      // Reading has just been tried afresh.
      if (fault.what() == "read") continue;
      Report(kBad, device.serial(), "its last input failed: " + fault.message(),
             fault.remedy() + " Then send it input, or run " + put_back + ".");
    }
  }

  // Reading the screen tries authorisation, the install and the driver at once.
  void CheckDevice(const std::string& serial, const std::string& name) {
    if (deep_) return CheckEachDriver(serial, name);
    v1::DumpRequest request;
    request.set_serial(name);
    request.mutable_timeout()->set_seconds(60);
    v1::DumpResponse dump;
    const grpc::Status status =
        session_.Try(&v1::UiService::Stub::Dump, request, dump);
    if (!status.ok()) return ReportError(serial, status);
    if (dump.malformed()) {
      return Report(kBad, serial, "its dumps are cut off",
                    "Free some space on the phone.");
    }
    const v1::Snapshot& snapshot = dump.snapshot();
    const std::string finding =
        absl::StrFormat("authorised; %s read %d nodes",
                        ShortName(*v1::Driver_descriptor(), snapshot.driver()),
                        dump.node_count());
    if (snapshot.driver_note().empty()) return Report(kGood, serial, finding);
    Report(kWarning, serial, finding + ", because " + snapshot.driver_note(),
           "Mend that, then run `uiwire dump --driver agent`.");
  }

  // Makes a call, and reports `describe(response)` with the time that it took.
  template <typename Request, typename Response, typename Describe>
  bool Step(const std::string& subject,
            Session::Method<v1::UiService::Stub, Request, Response> method,
            const Request& request, Describe describe) {
    const auto start = std::chrono::steady_clock::now();
    Response response;
    const grpc::Status status = session_.Try(method, request, response);
    const std::chrono::duration<double> took =
        std::chrono::steady_clock::now() - start;
    status.ok() ? Report(kGood, subject,
                         absl::StrFormat("%s in %.2fs", describe(response),
                                         took.count()))
                : ReportError(subject, status);
    return status.ok();
  }

  // Nothing that the screen says is printed, so that the report can be shared.
  void CheckEachDriver(const std::string& serial, const std::string& name) {
    v1::GetDeviceRequest question;
    question.set_serial(name);
    v1::GetDeviceResponse device;
    if (const grpc::Status status =
            session_.Try(&v1::DeviceService::Stub::GetDevice, question, device);
        !status.ok())
      return ReportError(serial, status);
    Report(
        device.drivers().empty() ? kBad : kGood, serial,
        absl::StrCat(
            device.device().model(), ", ",
            ShortName(*v1::Platform_descriptor(), device.device().platform()),
            " ", device.os_version(), ", ", device.device().state_detail()));
    for (const int driver : device.drivers()) {
      // Its server opens a port to the phone's network, so it must be named.
      if (driver != v1::DRIVER_UIAUTOMATOR2 || named_ == driver ||
          info_.default_driver() == driver)
        CheckDriver(serial, device.device(), static_cast<v1::Driver>(driver));
    }
    v1::ScreenshotRequest shot;
    shot.set_serial(name);
    Step(serial, &v1::UiService::Stub::Screenshot, shot, [](const auto& taken) {
      return absl::StrCat("took a ", taken.width(), "x", taken.height(),
                          " screenshot");
    });
  }

  void CheckDriver(const std::string& serial, const v1::DeviceInfo& device,
                   v1::Driver driver) {
    using Ui = v1::UiService::Stub;
    const std::string subject =
        serial + " " + ShortName(*v1::Driver_descriptor(), driver);
    const auto aimed = [&](auto request) {
      request.set_serial(device.qualified_name());
      request.set_driver(driver);
      request.mutable_timeout()->set_seconds(60);
      return request;
    };
    const auto describe = [](const v1::DumpResponse& dump) {
      return absl::StrCat(dump.malformed() ? "a cut-off dump of " : "",
                          dump.node_count(), " nodes and ", dump.windows_size(),
                          " windows");
    };
    if (device.platform() == v1::PLATFORM_ANDROID) {
      // Waking a display that is awake does nothing, and still has to be
      // allowed.
      v1::ActRequest wake = aimed(v1::ActRequest());
      wake.mutable_action()->mutable_press()->set_key("wakeup");
      Step(subject, &Ui::Act, wake,
           [](const auto&) { return "started and sent the wake-up key"; });
    }
    if (!Step(subject, &Ui::Dump, aimed(v1::DumpRequest()),
              [&](const auto& dump) { return "read " + describe(dump); }))
      return;
    Step(subject, &Ui::Map, aimed(v1::MapRequest()), [](const auto& map) {
      return absl::StrCat("mapped ", map.entries_size(), " controls");
    });
  }

  static constexpr char kHowToGetApks[] =
      "Run `./dev setup`, or start uiwired with --uiautomator2_apks=DIR.";

  Session& session_;
  const bool deep_;
  const v1::Driver named_;
  v1::GetServiceInfoResponse info_;
  int failures_ = 0;
};

}  // namespace

void AddDoctorCommand(CLI::App& app, Session& session) {
  CLI::App& doctor = *app.add_subcommand(
      "doctor",
      "Check the service, adb, the APKs and each device, and name the fix");
  const CLI::Option* deep = doctor.add_flag("--deep")->description(
      "Try every driver with harmless steps, for a bug report");
  doctor.callback(
      [&session, deep] { Doctor(session, deep->count() > 0).Run(); });
}

}  // namespace uiwire::cli
