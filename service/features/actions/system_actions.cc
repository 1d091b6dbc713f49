// Actions with no target on the screen: keys, apps and links.

#include <re2/re2.h>

#include "service/base/validation.h"
#include "service/drivers/keys.h"
#include "service/features/actions/action_kinds.h"
#include "service/drivers/android/apps/packages.h"
#include "service/screen/system_screens.h"

namespace uiwire::service {
namespace {

Action JustSend(const Input& input, const std::string& summary, int times = 1) {
  return {[=](ActionContext& context) -> absl::StatusOr<std::string> {
            for (int i = 0; i < times; ++i)
              RETURN_IF_ERROR(context.Send(input));
            return summary;
          },
          input, std::nullopt, /*only_sends=*/true};
}

}  // namespace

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
  return JustSend(*key,
                  absl::StrCat("pressed ", OneLine(press.key()),
                               count == 1 ? "" : " " + Plural(count, "time")),
                  count);
}

Action PlanHideKeyboard() {
  return {[](ActionContext& context) -> absl::StatusOr<std::string> {
    context.WantWindows();
    ASSIGN_OR_RETURN(
        const View view, context.Until([](const View& now) -> absl::Status {
          if (now.capture->windows) return absl::OkStatus();
          return Error(v1::REASON_UNSUPPORTED,
                       "the device does not say whether a keyboard is up");
        }));
    const Window* keyboard = FindKeyboard(view.scene->windows());
    if (keyboard == nullptr) return "no keyboard was up";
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
    return "hid the keyboard";
  }};
}

absl::StatusOr<Action> PlanOpenUrl(const v1::OpenUrlAction& open,
                                   const std::string& field) {
  static const RE2& absolute =
      *new RE2(R"(([A-Za-z][A-Za-z0-9+.-]*):[^\x00-\x1f\x7f]*)");
  std::string scheme;
  if (open.url().size() > Selector::kMaxStringBytes ||
      !RE2::FullMatch(open.url(), absolute, &scheme)) {
    return InvalidField(
        field + ".url",
        "needs a scheme such as https:, no control characters, and "
        "at most 4 KiB");
  }
  // The rest of a link often carries a token, and summaries are kept.
  return JustSend(input::OpenUrl{open.url()}, "opened the " + scheme + " link");
}

absl::StatusOr<Action> PlanStopApp(const v1::StopAppAction& stop,
                                   const std::string& field) {
  RETURN_IF_ERROR(CheckPackage(stop.package(), field + ".package"));
  return JustSend(
      input::StopApp{stop.package(), stop.kill()},
      stop.kill() ? "killed " + stop.package() + ", if it was in the background"
                  : "stopped " + stop.package());
}

}  // namespace uiwire::service
