// `am`, `pm`, `cmd` and `monkey`.

#include "absl/strings/str_cat.h"
#include "tests/sim/tools.h"

namespace uiwire::sim {
namespace {

bool IsInstalledApp(const std::string& package) {
  return package == DemoApp::kPackage || package == Android::kBrowser;
}

int UnknownCommand(const ToolCall& call, const std::string& name) {
  call.Out("Unknown command: " + name + "\n");
  return 255;
}

// Exits 0 even when nothing starts.
int StartActivity(const ToolCall& call) {
  const std::string component = call.After("-n");
  const std::string url = call.phone.home().ToPhone(call.After("-d"));
  const std::string intent = url.empty()
                                 ? "cmp=" + component
                                 : "act=android.intent.action.VIEW dat=" + url;
  call.Out("Starting: Intent { " + intent + " }\n");
  bool started = false;
  Inject(call.phone, "start " + (url.empty() ? component : url),
         [&](Android& android) {
           started =
               url.empty()
                   ? android.Launch(
                         component.substr(0, component.find('/')),
                         call.After("-a") == "android.intent.action.MAIN" &&
                             call.After("-c") ==
                                 "android.intent.category.LAUNCHER")
                   : android.OpenUrl(url);
         });
  const bool waits = std::ranges::count(call.args, "-W") > 0;
  if (started) {
    if (waits)
      call.Out(
          "Status: ok\nLaunchState: WARM\nTotalTime: 1\nWaitTime: "
          "1\nComplete\n");
    return 0;
  }
  call.Order(waits ? 'O' : 'E',
             url.empty()
                 ? "Error type 3\nError: Activity class {" + component +
                       "} does not exist.\n"
                 : "Error: Activity not started, unable to resolve Intent { " +
                       intent + " }\n");
  return 0;
}

}  // namespace

int RunAm(const ToolCall& call) {
  if (call.Arg(0) == "start") return StartActivity(call);
  if (call.Arg(0) == "instrument") return Instrument(call);
  if (call.Arg(0) != "force-stop") return UnknownCommand(call, call.Arg(0));
  if (call.Arg(1) == kServerPackage || call.Arg(1) == kRunnerPackage) {
    call.phone.With([](PhoneState& state) { state.StopUia2(); });
    return 0;
  }
  Inject(call.phone, "force-stop " + call.Arg(1),
         [&](Android& android) { android.ForceStop(call.Arg(1)); });
  return 0;
}

int RunPm(const ToolCall& call) {
  const bool has_two_icons = call.Strikes("two-launchers");
  if (call.Arg(0) == "query-activities" && has_two_icons) {
    call.Out(
        absl::StrCat("2 activities found:\n  Activity #0:\n    priority=0 "
                     "match=0x108000\n    ",
                     call.args.back(),
                     "/leakcanary.LeakLauncherActivity\n  Activity #1:\n"
                     "    priority=0 match=0x108000\n    ",
                     call.args.back(), "/.Main$Activity\n"));
    return 0;
  }
  if (call.Arg(0) == "resolve-activity" && has_two_icons) {
    call.Out(
        "priority=0 "
        "match=0x0\nandroid/com.android.internal.app.ResolverActivity\n");
    return 0;
  }
  if (call.Arg(0) == "resolve-activity") {
    call.Out(
        IsInstalledApp(call.args.back())
            ? "priority=0 preferredOrder=0 match=0x108000 isDefault=true\n" +
                  call.args.back() + "/.Main$Activity\n"
            : "No activity found\n");
    return 0;
  }
  if (call.Arg(0) == "install") return InstallPackage(call);
  if (call.Arg(0) == "uninstall") return UninstallPackage(call);
  if (call.Arg(1) == "instrumentation") return ListInstrumentation(call);
  if (call.Arg(0) != "list") return UnknownCommand(call, call.Arg(0));
  call.Out(absl::StrCat("package:", DemoApp::kPackage,
                        "\npackage:", Android::kBrowser, "\n"));
  return 0;
}

int RunCmd(const ToolCall& call) {
  if (call.Sdk() <= 23) {
    call.Err("/system/bin/sh: cmd: not found\n");
    return 127;
  }
  const bool booting = call.Strikes("booting");
  if (const std::optional<int> status =
          booting ? std::nullopt : RunHardwareService(call))
    return *status;
  if (booting || (call.Arg(0) != "package" && call.Arg(0) != "statusbar")) {
    call.Err("cmd: Can't find service: " + call.Arg(0) + "\n");
    return 20;
  }
  if (call.Arg(0) == "package") {
    return RunPm(
        {call.phone, call.socket, {call.args.begin() + 1, call.args.end()}});
  }
  const std::map<std::string, Android::Shade> shades = {
      {"collapse", Android::Shade::kClosed},
      {"expand-notifications", Android::Shade::kNotifications},
      {"expand-settings", Android::Shade::kQuickSettings}};
  if (!shades.contains(call.Arg(1))) return UnknownCommand(call, call.Arg(1));
  const bool has_tile = !call.Strikes("no-flashlight-tile");
  Inject(call.phone, call.Arg(1), [&](Android& android) {
    android.shade = shades.at(call.Arg(1));
    android.has_flashlight_tile = has_tile;
    android.Invalidate();
  });
  return 0;
}

int RunMonkey(const ToolCall& call) {
  const std::string package = call.After("-p");
  if (!IsInstalledApp(package)) {
    call.Out("** No activities found to run, monkey aborted.\n");
    return 252;
  }
  Inject(call.phone, "start " + package,
         [&](Android& android) { android.Launch(package); });
  call.Out("Events injected: 1\n");
  return 0;
}

}  // namespace uiwire::sim
