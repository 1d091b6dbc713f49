// Installing, listing and starting the UiAutomator2 server.

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "tests/sim/tools.h"

namespace uiwire::sim {
namespace {

constexpr char kKnownVersion[] = "10.6.6";

// The phone cannot read manifests, so it knows the two APKs by their sizes.
std::string Install(PhoneState& state, const std::string& apk) {
  constexpr size_t kServerSize = 17'968'807;
  constexpr size_t kRunnerSize = 197'183;
  ++state.uia2.installs;
  if (!absl::StartsWith(apk, "PK") ||
      (apk.size() != kServerSize && apk.size() != kRunnerSize)) {
    return "Failure [INSTALL_PARSE_FAILED_NOT_APK]";
  }
  if (state.options.sdk < 26) return "Failure [INSTALL_FAILED_OLDER_SDK]";
  if (apk.size() == kRunnerSize) {
    state.uia2.has_runner = true;
    return "Success";
  }
  if (std::strtod(state.uia2.version.c_str(), nullptr) >
      std::strtod(kKnownVersion, nullptr)) {
    return "Failure [INSTALL_FAILED_VERSION_DOWNGRADE]";
  }
  state.StopUia2();
  state.uia2.version = kKnownVersion;
  return "Success";
}

// The demo app's own UI test, which needs the one UiAutomation connection.
int RunAppTest(const ToolCall& call) {
  if (call.phone.With([](PhoneState& state) {
        return std::exchange(state.automation_held, true);
      })) {
    call.Out(
        "INSTRUMENTATION_RESULT: shortMsg=Process crashed.\n"
        "java.lang.IllegalStateException: UiAutomationService already "
        "registered!\n");
    return 0;
  }
  Inject(call.phone, "test", [](Android&) {});
  call.HangWhile("test-hang");
  call.phone.With([](PhoneState& state) { state.automation_held = false; });
  call.Out("OK (1 test)\n");
  return 0;
}

}  // namespace

int InstallPackage(const ToolCall& call) {
  size_t size = 0;
  if (!absl::SimpleAtoi(call.After("-S"), &size)) {
    call.Err("Error: must specify an APK size\n");
    return 1;
  }
  if (call.Strikes("install-refused")) {
    call.Out(
        "Failure [INSTALL_FAILED_USER_RESTRICTED: Install canceled by user]\n");
    return 1;
  }
  const std::optional<std::string> apk = call.ReadStdin(size);
  if (!apk) return 1;
  const std::string verdict =
      call.phone.With([&](PhoneState& state) { return Install(state, *apk); });
  call.Out(verdict + "\n");
  return verdict == "Success" ? 0 : 1;
}

int UninstallPackage(const ToolCall& call) {
  const bool removed = call.phone.With([&](PhoneState& state) {
    state.StopUia2();
    if (call.Arg(1) == kRunnerPackage)
      return std::exchange(state.uia2.has_runner, false);
    return call.Arg(1) == kServerPackage &&
           !std::exchange(state.uia2.version, "").empty();
  });
  call.Out(removed ? "Success\n" : "Failure [DELETE_FAILED_INTERNAL_ERROR]\n");
  return removed ? 0 : 1;
}

int ListInstrumentation(const ToolCall& call) {
  if (call.phone.With(
          [](PhoneState& state) { return state.uia2.has_runner; })) {
    call.Out(absl::StrCat("instrumentation:", kRunnerPackage,
                          "/androidx.test.runner.AndroidJUnitRunner (target=",
                          kServerPackage, ")\n"));
  }
  return 0;
}

int DumpPackage(const ToolCall& call) {
  const std::string version =
      call.phone.With([](PhoneState& state) { return state.uia2.version; });
  call.Out(call.Arg(1) == kServerPackage && !version.empty()
               ? absl::StrCat("Packages:\n  Package [", kServerPackage,
                              "]:\n    versionName=", version, "\n")
               : "Unable to find package: " + call.Arg(1) + "\n");
  return 0;
}

// Blocks for the server's life. If this process dies, the server stays up.
int Instrument(const ToolCall& call) {
  constexpr char kCrashed[] =
      "INSTRUMENTATION_RESULT: shortMsg=Process "
      "crashed.\nINSTRUMENTATION_CODE: 0\n";
  if (call.args.back().starts_with(DemoApp::kPackage)) return RunAppTest(call);
  const bool opens_hidden_api =
      std::ranges::count(call.args, "--no-hidden-api-checks") > 0;
  int start = 0;
  const std::string refusal =
      call.phone.With([&](PhoneState& state) -> std::string {
        if (opens_hidden_api && state.options.sdk < 28)
          return "Error: Unknown option: --no-hidden-api-checks\n";
        if (state.uia2.version.empty() || !state.uia2.has_runner ||
            !call.args.back().starts_with(kRunnerPackage)) {
          return "INSTRUMENTATION_FAILED: " + call.args.back() + "\n";
        }
        state.StopUia2();
        if (state.automation_held || state.Strikes("server-no-start"))
          return kCrashed;
        state.automation_held = state.uia2.running = state.android.awake = true;
        state.uia2.hidden_api_open = opens_hidden_api || state.options.sdk < 28;
        start = ++state.uia2.starts;
        return "";
      });
  if (refusal.empty()) {
    call.Await(
        [&](PhoneState& state) {
          return !state.uia2.running || state.uia2.starts != start;
        },
        Instant::max());
  }
  call.Out(refusal.empty() ? kCrashed : refusal);
  return 0;
}

}  // namespace uiwire::sim
