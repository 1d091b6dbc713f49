#include "service/drivers/android/adb_session.h"

#include <algorithm>
#include <climits>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "re2/re2.h"
#include "service/base/text.h"
#include "service/drivers/adb_error.h"

namespace uiwire::service {

namespace {

// Old phones print these before any command's output, on the same stream.
adb::CommandResult WithoutNoise(adb::CommandResult result) {
  static const RE2& noise =
      *new RE2(R"((?m)^WARNING: (?:linker:|generic atexit).*\n)", RE2::Latin1);
  for (std::string* text : {&result.out, &result.err})
    RE2::GlobalReplace(text, noise, "");
  return result;
}

}  // namespace

AdbSession AdbSession::ForOneLink(adb::Transport transport) {
  transport.features = std::make_shared<adb::FeatureCache>();
  return {.transport = std::move(transport),
          .known_sdk = std::make_shared<std::atomic<int>>(0)};
}

absl::StatusOr<adb::CommandResult> AdbSession::Query(
    absl::string_view command) const {
  auto result = spare_shell ? spare_shell->Run(command, deadline)
                            : adb::Shell(transport).RunAlone(command, deadline);
  RETURN_IF_ERROR(FromAdb(result.status()));
  return WithoutNoise(*std::move(result));
}

absl::StatusOr<adb::CommandResult> AdbSession::Execute(
    absl::string_view command, const Gate& gate) const {
  RETURN_IF_ERROR(gate());
  auto result = adb::Shell(transport).RunAlone(command, deadline);
  if (!result.ok()) return FromAdbInput(result.status());
  return WithoutNoise(*std::move(result));
}

absl::StatusOr<adb::Socket> AdbSession::Start(absl::string_view command) const {
  auto socket = transport.Open(absl::StrCat("exec:", command), deadline);
  RETURN_IF_ERROR(FromAdb(socket.status()));
  return socket;
}

absl::StatusOr<adb::Sync> AdbSession::OpenSync() const {
  auto sync = adb::Sync::Open(transport, deadline);
  RETURN_IF_ERROR(FromAdb(sync.status()));
  return sync;
}

absl::StatusOr<int> AdbSession::Sdk(int oldest) const {
  int sdk = known_sdk ? known_sdk->load() : 0;
  if (sdk == 0) {
    ASSIGN_OR_RETURN(const auto result, Query("getprop ro.build.version.sdk"));
    if (!absl::SimpleAtoi(result.out, &sdk)) return INT_MAX;
    if (known_sdk) *known_sdk = sdk;
  }
  if (sdk >= oldest) return sdk;
  return Error(v1::REASON_UNSUPPORTED,
               "Android's shell can do this from API level ", oldest,
               ", and this phone has ", sdk)
      .Remedy("Use a phone with a newer Android.");
}

absl::StatusOr<bool> AdbSession::Await(
    Duration patience,
    const std::function<absl::StatusOr<bool>()>& holds) const {
  for (const Instant give_up = Now() + patience;;) {
    ASSIGN_OR_RETURN(const bool held, holds());
    if (held || Now() >= give_up) return held;
    // If it is interrupted, the next question fails.
    transport.interrupt->Wait(std::min(deadline, Now() + 100ms));
  }
}

absl::Status CommandFailed(absl::string_view what,
                           const adb::CommandResult& result) {
  const std::string words = OneLine(result.err + " " + result.out, 300);
  const bool is_booting = absl::StrContains(words, "Can't find service");
  const bool is_missing = result.exit_code == 127 || is_booting ||
                          absl::StrContains(words, "Unknown command");
  return Error(SaysPermissionDenied(words) ? v1::REASON_PERMISSION_DENIED
               : is_missing                ? v1::REASON_UNSUPPORTED
                                           : v1::REASON_BACKEND_ERROR,
               "the phone could not ", what, " (exit ", result.exit_code,
               "): ", words)
      .Because(is_booting ? Cause::kBooting : Cause::kOther);
}

bool SaysPermissionDenied(absl::string_view words) {
  constexpr const char* kRefusals[] = {
      "Permission denied",  "Permission Denial", "SecurityException",
      "Security exception", "INJECT_EVENTS",     "do not have permission"};
  return std::ranges::any_of(kRefusals, [&](const char* refusal) {
    return absl::StrContains(words, refusal);
  });
}

}  // namespace uiwire::service
