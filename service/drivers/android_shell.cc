#include "service/drivers/android_shell.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "adb/shell_protocol.h"
#include "service/base/text.h"
#include "service/drivers/adb_error.h"
#include "service/drivers/dump_output.h"
#include "service/drivers/shell_input.h"
#include "service/screen/image.h"

namespace uiwire {
namespace {

constexpr Duration kConnectLimit = 10s;
constexpr Duration kCommandLimit = 30s;

Duration InputLimit(const Input& input) {
  const auto* text = std::get_if<input::Text>(&input);
  if (text == nullptr) return kCommandLimit;
  return kCommandLimit + 25ms * (text->text.size() + 2 * text->existing_length);
}

}  // namespace

absl::Status AndroidShell::Connect() {
  const absl::StatusOr<bool> is_new = shell_.Connect(Now() + kConnectLimit);
  if (!is_new.ok() || !*is_new) return FromAdb(is_new.status());
  return FromAdb(shell_.Run(SweepCommand(), Now() + kConnectLimit).status());
}

absl::StatusOr<adb::CommandResult> AndroidShell::Run(absl::string_view command,
                                                     Duration limit) {
  RETURN_IF_ERROR(Connect());
  absl::StatusOr<adb::CommandResult> result =
      shell_.Run(command, Now() + limit);
  if (!result.ok()) return FromAdb(result.status());
  return result;
}

absl::StatusOr<adb::CommandResult> AndroidShell::RunAlone(
    absl::string_view command) {
  absl::StatusOr<adb::CommandResult> result =
      shell_.RunAlone(command, Now() + kCommandLimit);
  if (!result.ok()) return FromAdb(result.status());
  return result;
}

absl::StatusOr<std::string> AndroidShell::LaunchCommand(
    const input::OpenApp& app) {
  ASSIGN_OR_RETURN(
      const adb::CommandResult resolved,
      RunAlone(
          "cmd package resolve-activity --brief -a "
          "android.intent.action.MAIN -c android.intent.category.LAUNCHER " +
          adb::Quote(app.package)));
  absl::string_view activity = absl::StripAsciiWhitespace(resolved.out);
  activity.remove_prefix(activity.rfind('\n') + 1);
  if (absl::StartsWith(activity, "No activity found")) {
    return Error(v1::REASON_APP_NOT_FOUND, "no app named ", app.package,
                 " has a launcher activity");
  }
  // monkey is the last resort, since it also releases the rotation lock.
  if (!absl::StartsWith(activity, app.package + "/")) return InputCommand(app);
  return "am start -W -n " + adb::Quote(activity);
}

absl::Status AndroidShell::Send(const Input& input, const Gate& gate) {
  const auto* app = std::get_if<input::OpenApp>(&input);
  ASSIGN_OR_RETURN(const std::string command,
                   app != nullptr ? LaunchCommand(*app) : InputCommand(input));
  RETURN_IF_ERROR(Connect());
  RETURN_IF_ERROR(gate());
  const Instant limit = Now() + InputLimit(input);
  // Commands that start other programs could disturb the long-lived shell.
  const absl::StatusOr<adb::CommandResult> result =
      IsForTheSystem(input) ? shell_.RunAlone(command, limit)
                            : shell_.Run(command, limit);
  if (!result.ok()) return FromAdbInput(result.status());
  return InterpretInputResult(input, *result);
}

std::optional<Rect> AndroidShell::Display(int rotation) {
  const absl::StatusOr<adb::CommandResult> result =
      Run("dumpsys window displays; wm size", kCommandLimit);
  if (!result.ok()) return std::nullopt;
  return FindDisplay(result->out, rotation);
}

absl::StatusOr<std::string> TakeAndroidScreenshot(
    const adb::Transport& transport, Instant deadline) {
  const absl::StatusOr<adb::CommandResult> result =
      adb::Shell(transport).RunAlone("screencap -p", deadline);
  if (!result.ok()) return FromAdb(result.status());
  const absl::string_view png = FindPng(result->out);
  if (!png.empty()) return std::string(png);
  return Error(v1::REASON_BACKEND_ERROR,
               "screencap gave no whole picture (exit ", result->exit_code,
               ") ", OneLine(result->err))
      .Retryable(true)
      .Remedy("Wake the display. A window marked secure cannot be pictured.");
}

}  // namespace uiwire
