#include "service/drivers/android/android_shell.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "adb/shell_protocol.h"
#include "service/base/text.h"
#include "service/drivers/adb_error.h"
#include "service/drivers/android/dumpsys.h"
#include "service/drivers/android/shell_input.h"
#include "service/drivers/android/uiautomator/dump_output.h"
#include "service/screen/image.h"

namespace uiwire::service {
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
  constexpr char kIntent[] =
      " -a android.intent.action.MAIN -c android.intent.category.LAUNCHER ";
  const std::string package = adb::Quote(app.package);
  const std::string start = "am start -W" + LaunchOptions(app);
  if (!app.activity.empty()) {
    const bool is_bare = !absl::StrContains(app.activity, '.');
    return absl::StrCat(start, " -n ",
                        adb::Quote(absl::StrCat(
                            app.package, is_bare ? "/." : "/", app.activity)));
  }
  ASSIGN_OR_RETURN(const adb::CommandResult resolved,
                   RunAlone(absl::StrCat("cmd package resolve-activity --brief",
                                         kIntent, package)));
  absl::string_view activity = absl::StripAsciiWhitespace(resolved.out);
  activity.remove_prefix(activity.rfind('\n') + 1);
  if (absl::StartsWith(activity, "No activity found")) {
    return Error(v1::REASON_APP_NOT_FOUND, "no app named ", app.package,
                 " has a launcher activity");
  }
  std::string chosen(activity);
  // With several launcher activities the answer is Android's chooser.
  if (!absl::StartsWith(activity, app.package + "/")) {
    ASSIGN_OR_RETURN(
        const adb::CommandResult all,
        RunAlone(absl::StrCat("cmd package query-activities --brief", kIntent,
                              package, "; dumpsys package ", package)));
    chosen = ChooseLauncherActivity(all.out, app.package);
  }
  // monkey is the last resort, since it also releases the rotation lock.
  if (chosen.empty() && !app.extras.empty()) {
    return Error(v1::REASON_UNSUPPORTED,
                 "the phone does not name the app's launcher activity, which "
                 "extras need")
        .Remedy("Give the activity.");
  }
  if (chosen.empty())
    return (app.restart ? *InputCommand(input::StopApp{app.package}) + "; "
                        : "") +
           *InputCommand(app);
  // The icon's own intent and flags, so that a running app is resumed as it is.
  return absl::StrCat(start, kIntent, "-f 0x10200000 -n ", adb::Quote(chosen));
}

std::optional<bool> AndroidShell::KeyboardIsShown() {
  const absl::StatusOr<adb::CommandResult> result =
      Run("dumpsys input_method", kCommandLimit);
  return result.ok() ? IsKeyboardShown(result->out) : std::nullopt;
}

std::optional<std::vector<Window>> AndroidShell::KeyboardWindows() {
  const std::optional<bool> shown = KeyboardIsShown();
  if (!shown) return std::nullopt;
  if (!*shown) return std::vector<Window>();
  const absl::StatusOr<adb::CommandResult> result =
      Run("dumpsys window InputMethod; dumpsys window displays", kCommandLimit);
  return std::vector<Window>{
      {.kind = v1::WINDOW_KIND_KEYBOARD,
       .bounds = result.ok() ? FindKeyboardBounds(result->out) : Rect()}};
}

absl::Status AndroidShell::Send(const Input& input, const Gate& gate) {
  const auto* app = std::get_if<input::OpenApp>(&input);
  ASSIGN_OR_RETURN(const std::string command,
                   app != nullptr ? LaunchCommand(*app) : InputCommand(input));
  // If it has just closed by itself, BACK would go to the app.
  if (std::holds_alternative<input::HideKeyboard>(input) &&
      !KeyboardIsShown().value_or(true))
    return absl::OkStatus();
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

namespace {

absl::StatusOr<std::string> Screencap(adb::Shell& shell,
                                      const std::string& options,
                                      Instant deadline) {
  const absl::StatusOr<adb::CommandResult> result =
      shell.RunAlone("screencap -p" + options, deadline);
  if (!result.ok()) return FromAdb(result.status());
  const absl::string_view png = FindPng(result->out);
  if (!png.empty()) return std::string(png);
  return Error(v1::REASON_BACKEND_ERROR,
               "screencap gave no whole picture (exit ", result->exit_code,
               ") ", OneLine(result->err))
      .Retryable(true)
      .Remedy("Wake the display. A window marked secure cannot be pictured.");
}

}  // namespace

absl::StatusOr<std::string> TakeAndroidScreenshot(
    const adb::Transport& transport, Instant deadline) {
  adb::Shell shell(transport);
  const auto output_of = [&](const char* command) {
    return shell.RunAlone(command, deadline).value_or(adb::CommandResult()).out;
  };
  // On a foldable, plain screencap may picture the panel that is off.
  std::vector<std::string> panels =
      FindPanels(output_of("dumpsys SurfaceFlinger --display-id"));
  if (panels.size() < 2) return Screencap(shell, "", deadline);
  if (std::string active = FindActivePanel(output_of("dumpsys display"));
      !active.empty())
    panels = {std::move(active)};
  // If the phone does not say, the panel that is off makes the smallest file.
  absl::StatusOr<std::string> largest;
  for (const std::string& panel : panels) {
    absl::StatusOr<std::string> png =
        Screencap(shell, " -d " + panel, deadline);
    if (!largest.ok() || (png.ok() && png->size() > largest->size()))
      largest = std::move(png);
  }
  return largest;
}

}  // namespace uiwire::service
