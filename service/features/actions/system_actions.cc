// Actions on keys and the keyboard.

#include "service/base/validation.h"
#include "service/drivers/keys.h"
#include "service/features/actions/action_kinds.h"
#include "service/screen/system_screens.h"

namespace uiwire::service {

absl::StatusOr<Action> PlanPress(const v1::PressAction& press,
                                 const std::string& field) {
  const std::optional<Input> key = ParseKey(press.key());
  if (!key) {
    return InvalidField(
        field + ".key", "unknown key ", Quoted(press.key()),
        "; use back, home, recents, notifications, quick_settings, "
        "an Android key name such as enter, or a key code");
  }
  ASSIGN_OR_RETURN(const int count,
                   CHECKED_NUMBER(field + ".", press, count, 1, 1, 1000));
  const std::string summary =
      absl::StrCat("pressed ", OneLine(press.key()),
                   count == 1 ? "" : " " + Plural(count, "time"));
  const auto run = [=](ActionContext& context) -> absl::StatusOr<Outcome> {
    for (int i = 0; i < count; ++i) RETURN_IF_ERROR(context.Send(*key));
    return Outcome{summary, Confirmation::Delivered()};
  };
  return Action{run, CanSend(*key), /*only_sends=*/true};
}

Action PlanHideKeyboard() {
  return {[](ActionContext& context) -> absl::StatusOr<Outcome> {
    context.WantWindows();
    ASSIGN_OR_RETURN(
        const View view, context.Until([](const View& now) -> absl::Status {
          if (now.capture->windows || now.screen().has_all_windows())
            return absl::OkStatus();
          return Error(v1::REASON_UNSUPPORTED,
                       "the device does not say whether a keyboard is up");
        }));
    const Window* keyboard = FindKeyboard(view.scene->windows());
    if (keyboard == nullptr)
      return Outcome{"no keyboard was up", Confirmation::Confirmed()};
    const NodeId done = DoneButtonAbove(view.screen(), keyboard->bounds);
    RETURN_IF_ERROR(context.Send(
        done == kNoNode ? Input(input::HideKeyboard())
                        : input::Tap{view.screen()[done].shown.center()}));
    context.WantWindows();
    RETURN_IF_ERROR(
        context
            .Confirm([](const View& now) -> absl::Status {
              if (now.capture->windows && !FindKeyboard(now.scene->windows()))
                return absl::OkStatus();
              return Error(
                         v1::REASON_NOT_CONFIRMED,
                         "the keyboard was told once to close, and is still up")
                  .Detail("check", "keyboard");
            })
            .status());
    return Outcome{"hid the keyboard", Confirmation::Confirmed()};
  }};
}

}  // namespace uiwire::service
