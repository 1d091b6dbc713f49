// Actions that open and reset an app.
#include <cmath>

#include "absl/strings/match.h"
#include "re2/re2.h"
#include "service/base/text.h"
#include "service/drivers/android/shell_input.h"
#include "service/drivers/android/stream_apk.h"
#include "service/features/actions/action_kinds.h"
#include "service/drivers/android/apps/packages.h"
#include "service/drivers/android/apps/permissions.h"
#include "service/features/logs/crash_monitor.h"
#include "service/screen/system_screens.h"

namespace uiwire::service {
namespace {

absl::StatusOr<input::OpenApp::Extra> CheckExtra(
    const google::protobuf::Value& value, const std::string& field) {
  using Value = google::protobuf::Value;
  const double number = value.number_value();
  switch (value.kind_case()) {
    case Value::kNullValue:
      return std::monostate();
    case Value::kBoolValue:
      return value.bool_value();
    case Value::kStringValue:
      if (absl::StrContains(value.string_value(), '\0')) break;
      return value.string_value();
    case Value::kNumberValue:
      if (!std::isfinite(number)) break;
      if (number == std::trunc(number) && std::abs(number) < 9e18)
        return static_cast<int64_t>(number);
      return number;
    default:
      break;
  }
  return InvalidField(
      field, "must be a string without NUL, a number, a boolean or null");
}

absl::StatusOr<input::OpenApp> CheckOpenApp(const v1::OpenAppAction& open,
                                            const std::string& field) {
  RETURN_IF_ERROR(CheckPackage(open.package(), field + ".package"));
  input::OpenApp app = {.package = open.package(),
                        .activity = std::string(absl::StripPrefix(
                            open.activity(), open.package() + "/")),
                        .restart = open.restart()};
  static const RE2& activity = *new RE2(R"([\pL\pN_.$]*)");
  if (app.activity.size() > 512 || !RE2::FullMatch(app.activity, activity))
    return InvalidField(field + ".activity", Quoted(open.activity()),
                        " is not a class name such as .MainActivity");
  // adb carries a command of at most 64 KiB, and quoting can make it four times
  // as long.
  if (open.extras_size() > 64 || open.ByteSizeLong() > 12 << 10)
    return InvalidField(field + ".extras", "has over 64 values or 12 KiB");
  for (const auto& [key, value] : open.extras()) {
    if (key.empty() || absl::StrContains(key, '\0'))
      return InvalidField(field + ".extras",
                          "has a key that is empty or holds NUL");
    ASSIGN_OR_RETURN(
        app.extras[key],
        CheckExtra(value, absl::StrCat(field, ".extras[", Quoted(key), "]")));
  }
  return app;
}

absl::StatusOr<std::string> OpenAppInFront(ActionContext& context,
                                           const input::OpenApp& app) {
  const std::string& package = app.package;
  NoteAppOpened(context.device(), package, context.Now());
  RETURN_IF_ERROR(context.Send(app));
  const auto in_front = [&](const View& view) -> absl::Status {
    const absl::string_view front = AppInFront(view.screen());
    // An app that asks for a permission as it starts has still been opened.
    if (front == package || IsPermissionPrompt(view.screen()))
      return absl::OkStatus();
    return Error(v1::REASON_NOT_CONFIRMED, package, " was started, but ",
                 IsLockScreen(view.screen()) ? "the phone is locked"
                                             : OneLine(front) + " is in front")
        .Detail("check", "in_front");
  };
  ASSIGN_OR_RETURN(const View view, context.Confirm(in_front, 8s));
  if (AppInFront(view.screen()) == package) return "opened " + package;
  context.NoteUnverified("in_front");
  return absl::StrCat("opened ", package, ", behind a permission prompt");
}

absl::Status ClearAppData(const ShellSession& shell,
                          const std::string& package) {
  ASSIGN_OR_RETURN(const InstalledApp app, ReadApp(shell, package));
  ASSIGN_OR_RETURN(const adb::CommandResult result,
                   shell.Execute("pm clear " + app.Arguments()));
  return SaysSuccess(result.out) ? absl::OkStatus()
                                 : CommandFailed("clear " + package, result);
}

}  // namespace

absl::StatusOr<Action> PlanOpenApp(const v1::OpenAppAction& open,
                                   const std::string& field) {
  ASSIGN_OR_RETURN(const input::OpenApp app, CheckOpenApp(open, field));
  return Action{
      [app](ActionContext& context) { return OpenAppInFront(context, app); },
      app, std::nullopt, /*only_sends=*/true};
}

absl::StatusOr<Action> PlanClearApp(const v1::ClearAppAction& clear,
                                    const std::string& field) {
  RETURN_IF_ERROR(CheckPackage(clear.package(), field + ".package"));
  return Action{
      .run = [package = clear.package()](
                 ActionContext& context) -> absl::StatusOr<std::string> {
        RETURN_IF_ERROR(context.WithShell([&](const ShellSession& shell) {
          return ClearAppData(shell, package);
        }));
        return "cleared " + package;
      },
      .oldest_sdk = 0};
}

absl::StatusOr<Action> PlanSetPermissions(const v1::SetPermissionsAction& set,
                                          const std::string& field) {
  RETURN_IF_ERROR(CheckPermissions(set, field));
  return Action{
      .run = [set](ActionContext& context) -> absl::StatusOr<std::string> {
        absl::StatusOr<std::string> summary;
        RETURN_IF_ERROR(context.WithShell([&](const ShellSession& shell) {
          return (summary = SetPermissions(shell, set)).status();
        }));
        return summary;
      },
      .oldest_sdk = 23};
}

}  // namespace uiwire::service
