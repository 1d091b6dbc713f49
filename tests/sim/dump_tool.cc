// `uiautomator dump`, with the failures that it has on real phones.

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tests/sim/tools.h"

namespace uiwire::sim {
namespace {

constexpr char kMiuiTrace[] =
    "java.io.FileNotFoundException: "
    "/data/system/theme_config/theme_compatibility.xml: "
    "open failed: ENOENT (No such file or directory)\n"
    "\tat java.io.FileInputStream.<init>(FileInputStream.java:160)\n"
    "\tat "
    "miui.content.res.ThemeCompatibility.<clinit>(ThemeCompatibility.java:31)\n"
    "Caused by: android.system.ErrnoException: open failed: ENOENT (No such "
    "file or directory)\n"
    "\t... 18 more\n";

constexpr char kLinkerWarning[] =
    "WARNING: linker: libdvm.so has text relocations. This is wasting memory "
    "and is a "
    "security risk. Please fix.\n";

constexpr char kEmptyHierarchy[] =
    R"(<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation="0" />)";

// With the UiAutomation connection held.
int DumpTo(const ToolCall& call, const std::string& path) {
  const PhoneOptions options =
      call.phone.With([](PhoneState& state) { return state.options; });
  const auto is_idle = [](PhoneState& state) {
    return state.android.busy_until() <= Now();
  };
  call.HangWhile("hang");
  if (!call.Await(is_idle, Now() + options.idle_limit) ||
      !call.Sleep(options.dump_time)) {
    return ToolCall::kKilled;
  }
  if (call.Strikes("never-idle") || !call.phone.With(is_idle)) {
    call.Err("ERROR: could not get idle state.\n");
    return 0;
  }
  std::optional<std::string> xml = call.phone.With([&](PhoneState& state) {
    return state.android.Xml({.sdk = options.sdk});
  });
  if (!xml || call.Strikes("null-root")) {
    call.Err("ERROR: null root node returned by UiTestAutomationBridge.\n");
    return 0;
  }
  call.HangWhile("hang-after-read");
  if (call.Strikes("illegal-character")) {
    call.WriteFile(path, "");
    return ToolCall::kKilled;
  }
  if (call.Strikes("empty-hierarchy")) xml = kEmptyHierarchy;
  if (call.Strikes("cut-off")) xml->resize(xml->size() / 2);
  if (!call.Strikes("unwritable")) call.WriteFile(path, *xml);
  if (call.Strikes("killed-after-xml")) return ToolCall::kKilled;
  call.Out(absl::StrCat(
      "UI hierchary dumped to: ", call.phone.home().ToPhone(path), "\n"));
  return 0;
}

}  // namespace

int RunUiAutomator(const ToolCall& call) {
  if (call.Strikes("missing")) {
    call.Err("/system/bin/sh: uiautomator: inaccessible or not found\n");
    return 127;
  }
  if (call.Strikes("denied")) {
    call.Err(
        "/system/bin/sh: /system/bin/uiautomator: can't execute: Permission "
        "denied\n");
    return 126;
  }
  if (call.Arg(0) != "dump") {
    call.Out("Usage: uiautomator <subcommand> [options]\n");
    return 0;
  }
  std::string path = call.phone.home().ToHost("/sdcard/window_dump.xml");
  for (size_t i = 1; i < call.args.size(); ++i) {
    if (!absl::StartsWith(call.args[i], "-")) path = call.args[i];
  }
  if (call.Strikes("miui-noise")) call.Err(kMiuiTrace);
  if (call.Strikes("linker-noise")) call.Err(kLinkerWarning);

  const bool connected = call.phone.With([](PhoneState& state) {
    ++state.captures_started;
    const bool refused =
        state.Strikes("killed") || std::exchange(state.automation_held, true);
    state.captures_killed += refused;
    return !refused;
  });
  const int code = connected ? DumpTo(call, path) : ToolCall::kKilled;
  call.phone.With([&](PhoneState& state) {
    if (connected) state.automation_held = false;
    ++state.captures_finished;
  });
  return code;
}

}  // namespace uiwire::sim
