// install, uninstall, apps and app.
#include <iostream>

#include "client/cli/commands.h"
#include "client/cli/options.h"
#include "client/cli/transfer.h"
#include "uiwire/v1/app.grpc.pb.h"
#include "uiwire/v1/device.grpc.pb.h"

namespace uiwire::cli {
namespace {

using Apps = v1::AppService::Stub;

struct InstallOptions {
  std::vector<std::string> files;
  std::vector<std::string> serials;
  bool all = false;
};

std::vector<std::string> OnlineAndroidPhones(Session& session) {
  const v1::ListDevicesResponse list = session.Call(
      &v1::DeviceService::Stub::ListDevices, v1::ListDevicesRequest());
  std::vector<std::string> names;
  for (const v1::DeviceInfo& device : list.devices()) {
    if (device.platform() == v1::PLATFORM_ANDROID &&
        device.state() == v1::DEVICE_STATE_ONLINE && !device.out_of_service())
      names.push_back(device.qualified_name());
  }
  if (names.empty())
    throw Failure(kDeviceProblem, "no Android phone is online");
  return names;
}

// Every phone is tried, and the exit code is the first failure's.
void InstallOnEach(Session& session, const v1::InstallAppRequest& request,
                   const InstallOptions& options) {
  const std::vector<std::string> serials =
      options.all ? OnlineAndroidPhones(session) : options.serials;
  const std::vector<InstallOutcome> outcomes =
      Install(session, request, options.files, serials);
  ExitCode code = kOk;
  for (size_t i = 0; i < outcomes.size(); ++i) {
    const std::string phone = serials.empty() ? "" : serials[i] + ": ";
    const v1::InstallAppResponse& reply = outcomes[i].reply;
    try {
      session.Check(outcomes[i].status);
      session.Show(reply, [&] {
        std::cout << Printable(phone) << SummaryOf(reply) << "\n";
      });
      if (reply.replayed()) std::cerr << kReplayed;
    } catch (const Failure& failure) {
      std::cerr << Printable(phone + failure.what(), /*keep_lines=*/true)
                << "\n";
      if (code == kOk) code = failure.code;
    }
  }
  if (code != kOk) throw Failure(code, "");
}

void AddInstall(CLI::App& app, Session& session) {
  Command<v1::InstallAppRequest> install(
      app, "install", "Install or update an app",
      "  uiwire install app.apk --grant-permissions\n  uiwire install base.apk "
      "split_*.apk --all");
  const auto options = std::make_shared<InstallOptions>();
  install.app
      .add_option("APK", options->files,
                  "One APK, or a base APK and its splits")
      ->required();
  CLI::Option* on = install.app
                        .add_option("--on", options->serials,
                                    "On each of these devices, at once")
                        ->type_name("SERIAL,...")
                        ->delimiter(',')
                        ->allow_extra_args(false);
  install.app
      .add_flag("--all", options->all,
                "On every Android phone that is online and in service")
      ->excludes(on);
  AddField(install.app, install.request, "grant_permissions",
           "Grant every runtime permission");
  AddField(install.app, install.request, "allow_downgrade",
           "Allow an older version of a debuggable app");
  AddField(install.app, install.request, "allow_old_target",
           "Allow a target API level that Android blocks");
  AddField(install.app, install.request, "timeout",
           "Give up after this long (10m)");
  install.Run([&session, options](const v1::InstallAppRequest& request) {
    InstallOnEach(session, request, *options);
  });
}

}  // namespace

void AddAppCommands(CLI::App& app, Session& session) {
  AddInstall(app, session);

  Command<v1::UninstallAppRequest> uninstall(
      app, "uninstall", "Remove an app and its data",
      "  uiwire uninstall com.example.demo");
  AddField(uninstall.app, uninstall.request, "package", "The app", "PACKAGE")
      ->required();
  uninstall.Run([&session](const v1::UninstallAppRequest& request) {
    const v1::UninstallAppResponse reply =
        session.Call(&Apps::UninstallApp, request);
    if (reply.replayed()) std::cerr << kReplayed;
    session.Show(reply, [&] { std::cout << SummaryOf(reply) << "\n"; });
  });

  Command<v1::ListAppsRequest> list(app, "apps", "List the installed apps",
                                    "  uiwire apps --system");
  AddField(list.app, list.request, "include_system",
           "Also those that came with the phone", "--system");
  list.Run([&session](const v1::ListAppsRequest& request) {
    const v1::ListAppsResponse reply = session.Call(&Apps::ListApps, request);
    session.Show(reply, [&] {
      std::vector<std::vector<std::string>> rows = {
          {"PACKAGE", "VERSION CODE"}};
      for (const v1::ListedApp& listed : reply.apps())
        rows.push_back({listed.package(),
                        listed.version_code() == 0
                            ? ""
                            : absl::StrCat(listed.version_code()),
                        listed.system() ? "system" : ""});
      PrintTable(rows);
    });
  });

  Command<v1::ListCrashesRequest> crashes(
      app, "crashes",
      "List the recent crashes and hangs of the apps in use; exit 1 if there "
      "are any",
      "  uiwire crashes com.example.demo --within 5m");
  crashes.app.add_option_function<std::vector<std::string>>(
      "PACKAGE",
      [&request = crashes.request](const std::vector<std::string>& names) {
        request.mutable_packages()->Add(names.begin(), names.end());
      },
      "Also these apps");
  AddField(crashes.app, crashes.request, "within",
           "How far back to look (60s)");
  crashes.Run([&session](const v1::ListCrashesRequest& request) {
    const v1::ListCrashesResponse reply =
        session.Call(&Apps::ListCrashes, request);
    session.Show(reply, [&] {
      for (const v1::AppCrash& crash : reply.crashes())
        std::cout << Printable(crash.summary(), /*keep_lines=*/true) << "\n";
    });
    if (!reply.crashes().empty()) throw Failure(kNotOnScreen, "");
  });

  Command<v1::GetAppRequest> show(
      app, "app", "Show an app's version, process and permissions",
      "  uiwire app com.example.demo");
  AddField(show.app, show.request, "package", "The app", "PACKAGE")->required();
  show.Run([&session](const v1::GetAppRequest& request) {
    const v1::GetAppResponse reply = session.Call(&Apps::GetApp, request);
    session.Show(reply, [&] {
      std::vector<std::vector<std::string>> rows = {
          {"package", reply.package()},
          {"version",
           absl::StrCat(reply.version_name(), " (", reply.version_code(), ")")},
          {"running", reply.running() ? "yes" : "no"}};
      for (const v1::AppPermission& permission : reply.permissions())
        rows.push_back(
            {permission.granted() ? "granted" : "denied", permission.name()});
      PrintTable(rows);
    });
  });
}

}  // namespace uiwire::cli
