#include "service/drivers/android/android_shell.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "adb/shell_protocol.h"
#include "re2/re2.h"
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

std::optional<std::vector<Window>> AndroidShell::AppWindows() {
  const absl::StatusOr<adb::CommandResult> result =
      Run(kWindowsCommand, kCommandLimit);
  return result.ok() ? FindAppWindows(result->out) : std::nullopt;
}

std::optional<std::vector<std::string>> AndroidShell::HungApps() {
  const absl::StatusOr<adb::CommandResult> result =
      Run(kWindowsCommand, kCommandLimit);
  if (!result.ok() || !RE2::PartialMatch(result->out, "Window #"))
    return std::nullopt;
  std::vector<std::string> apps;
  re2::StringPiece rest = result->out;
  for (std::string app; RE2::FindAndConsume(
           &rest, R"(Application Not Responding: ([\w.]+))", &app);)
    apps.push_back(app);
  return apps;
}

absl::Status AndroidShell::Send(const Input& input, const Gate& gate) {
  ASSIGN_OR_RETURN(const std::string command, InputCommand(input));
  // If it has just closed by itself, BACK would go to the app.
  if (std::holds_alternative<input::HideKeyboard>(input) &&
      !KeyboardIsShown().value_or(true))
    return absl::OkStatus();
  RETURN_IF_ERROR(Connect());
  RETURN_IF_ERROR(gate());
  const Instant limit = Now() + InputLimit(input);
  // Commands that start other programs could disturb the long-lived shell.
  const absl::StatusOr<adb::CommandResult> result =
      std::holds_alternative<input::Panel>(input)
          ? shell_.RunAlone(command, limit)
          : shell_.Run(command, limit);
  if (!result.ok()) return FromAdbInput(result.status());
  return InterpretInputResult(*result,
                              !std::holds_alternative<input::Text>(input));
}

std::optional<Rect> AndroidShell::Display(int rotation) {
  const absl::StatusOr<adb::CommandResult> result =
      Run("dumpsys window displays; wm size", kCommandLimit);
  if (!result.ok()) return std::nullopt;
  return FindDisplay(result->out, rotation);
}

namespace {

absl::StatusOr<std::string> Screencap(adb::SpareShell& shell,
                                      const std::string& options,
                                      Instant deadline) {
  const absl::StatusOr<adb::CommandResult> result =
      shell.Run("screencap -p" + options, deadline);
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
    adb::SpareShell& shell, Instant deadline,
    std::atomic<bool>& has_one_panel) {
  if (has_one_panel) return Screencap(shell, "", deadline);
  const auto output_of = [&](const char* command) {
    return shell.Run(command, deadline).value_or(adb::CommandResult()).out;
  };
  // On a foldable, plain screencap may picture the panel that is off.
  std::vector<std::string> panels =
      FindPanels(output_of("dumpsys SurfaceFlinger --display-id"));
  has_one_panel = panels.size() == 1;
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
