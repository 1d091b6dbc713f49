// Actions that change one of the device's settings.
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "re2/re2.h"
#include "service/base/text.h"
#include "service/features/actions/action_kinds.h"
#include "service/drivers/android/apps/packages.h"

namespace uiwire::service {
namespace {

// The lock has been read back, but an app may keep to its own orientation.
absl::Status CheckRotated(ActionContext& context, int turns) {
  absl::Status seen =
      context
          .Confirm([&](const View& view) -> absl::Status {
            // WebDriverAgent has itself checked.
            if (view.capture->driver == v1::DRIVER_WDA ||
                view.screen().rotation() == turns)
              return absl::OkStatus();
            return Error(v1::REASON_NOT_CONFIRMED, "the screen has not turned");
          })
          .status();
  if (ReasonOf(seen) != v1::REASON_NOT_CONFIRMED) return seen;
  context.NoteUnverified("rotation");
  return absl::OkStatus();
}

Action SettingAction(const input::Setting& setting,
                     const std::string& summary) {
  return {[=](ActionContext& context) -> absl::StatusOr<std::string> {
            RETURN_IF_ERROR(context.ChangeSetting(setting));
            if (ClipboardText(setting)) context.NoteUnverified("clipboard");
            if (setting.kind == input::Setting::kOrientation &&
                setting.value != "auto")
              RETURN_IF_ERROR(CheckRotated(context, setting.value[0] - '0'));
            return summary;
          },
          setting};
}

template <typename Switch>
absl::StatusOr<Action> SwitchAction(const Switch& set, const std::string& field,
                                    input::Setting::Kind kind,
                                    absl::string_view name, const char* on,
                                    const char* off) {
  if (!set.has_on()) return InvalidField(field + ".on", "is required");
  return SettingAction(
      {kind, set.on() ? on : off},
      absl::StrCat("turned ", name, set.on() ? " on" : " off"));
}

absl::StatusOr<Action> OrientationAction(v1::Orientation wanted,
                                         const std::string& field) {
  if (wanted == v1::ORIENTATION_UNSPECIFIED)
    return InvalidField(field + ".orientation", "is required");
  return SettingAction({input::Setting::kOrientation,
                        wanted == v1::ORIENTATION_AUTO
                            ? "auto"
                            : absl::StrCat(wanted - v1::ORIENTATION_PORTRAIT)},
                       "set the orientation to " +
                           absl::AsciiStrToLower(absl::StripPrefix(
                               v1::Orientation_Name(wanted), "ORIENTATION_")));
}

absl::StatusOr<Action> LocaleAction(const v1::SetAppLocaleAction& set,
                                    const std::string& field) {
  RETURN_IF_ERROR(CheckPackage(set.package(), field + ".package"));
  const std::string tags =
      absl::StrReplaceAll(set.locale(), {{"_", "-"}, {", ", ","}});
  static const RE2& list =
      *new RE2(R"((?:[A-Za-z]{2,3}(?:-[A-Za-z0-9]{1,8})*,)*)");
  if (tags.size() > 256 || (!tags.empty() && !RE2::FullMatch(tags + ",", list)))
    return InvalidField(field + ".locale", Quoted(set.locale()),
                        " is not a language tag such as fr-FR");
  return SettingAction(
      {input::Setting::kAppLocale, tags, set.package()},
      absl::StrCat("set the language of ", set.package(), " to ",
                   tags.empty() ? "the phone's" : tags));
}

}  // namespace

absl::StatusOr<Action> PlanSetting(const v1::UiAction& action,
                                   const std::string& field) {
  using enum input::Setting::Kind;
  switch (action.kind_case()) {
    case v1::UiAction::kSetOrientation:
      return OrientationAction(action.set_orientation().orientation(), field);
    case v1::UiAction::kSetAnimations:
      return SwitchAction(action.set_animations(), field, kAnimations,
                          "animations", "1 1 1", "0 0 0");
    case v1::UiAction::kSetDarkMode:
      return SwitchAction(action.set_dark_mode(), field, kDarkMode, "dark mode",
                          "yes", "no");
    case v1::UiAction::kSetAirplaneMode:
      return SwitchAction(action.set_airplane_mode(), field, kAirplaneMode,
                          "airplane mode", "enabled", "disabled");
    case v1::UiAction::kSetAppLocale:
      return LocaleAction(action.set_app_locale(), field);
    default:
      if (action.set_clipboard().text().size() > Selector::kMaxStringBytes)
        return InvalidField(field + ".text", "is over 4 KiB");
      return SettingAction({kClipboard, action.set_clipboard().text()},
                           "set the clipboard");
  }
}

}  // namespace uiwire::service
