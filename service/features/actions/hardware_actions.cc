// Actions on the device itself, rather than on what it shows.

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "service/base/text.h"
#include "service/base/validation.h"
#include "service/features/actions/action_kinds.h"
#include "service/drivers/android/controls.h"
#include "service/query/layout/controls.h"
#include "service/screen/system_screens.h"

namespace uiwire::service {
namespace {

Action ByShell(int oldest_sdk, const std::string& summary,
               const std::function<absl::Status(const ShellSession&)>& action) {
  return {.run = [=](ActionContext& context) -> absl::StatusOr<std::string> {
            RETURN_IF_ERROR(context.WithShell(action));
            return summary;
          },
          .oldest_sdk = oldest_sdk};
}

// The switch of the system UI's tile with one of these names, or kNoNode.
NodeId FindTile(const View& view, const std::vector<std::string>& names) {
  const Screen& screen = view.screen();
  for (NodeId id = 0; id < screen.size(); ++id) {
    const Node& node = screen[id];
    if (!node.visible || node.package != kSystemUi) continue;
    const auto is_named = [&](const std::string& name) {
      // A description may go on with the state, as in "Flashlight, off".
      return Fold(node.text) == name ||
             Fold(node.content_desc.substr(
                 0, node.content_desc.find_first_of(",."))) == name;
    };
    if (!std::ranges::any_of(names, is_named)) continue;
    if (const NodeId toggle = view.scene->Get<Controls>().Toggle(id);
        toggle != kNoNode)
      return toggle;
  }
  return kNoNode;
}

// Returns whether it had to be tapped.
absl::StatusOr<bool> SetTile(ActionContext& context,
                             const std::vector<std::string>& names, bool on) {
  NodeId tile = kNoNode;
  std::optional<Rect> before;
  ASSIGN_OR_RETURN(const View view,
                   context.Confirm([&](const View& now) -> absl::Status {
                     tile = FindTile(now, names);
                     if (tile == kNoNode || !now.screen()[tile].enabled) {
                       return Error(v1::REASON_UNSUPPORTED,
                                    "the shell has no flashlight command, and "
                                    "quick settings show no usable tile named ",
                                    Quoted(names[0]))
                           .Remedy(
                               "Put the tile on the first page of quick "
                               "settings, or give its name.");
                     }
                     const Rect bounds = now.screen()[tile].bounds;
                     if (std::exchange(before, bounds) == bounds ||
                         now.capture->proves_still)
                       return absl::OkStatus();
                     return Error(v1::REASON_NOT_CONFIRMED,
                                  "quick settings did not come to rest")
                         .Detail("check", "still")
                         .Because(Cause::kMoving);
                   }));
  context.NoteElement(view, tile);
  if (view.screen()[tile].checked == on) return false;
  context.NotePoint(view.screen()[tile].shown.center());
  RETURN_IF_ERROR(context.Send(input::Tap{view.screen()[tile].shown.center()}));
  RETURN_IF_ERROR(
      context
          .Confirm([&](const View& now) -> absl::Status {
            if (const NodeId again = FindTile(now, names);
                again != kNoNode && now.screen()[again].checked == on)
              return absl::OkStatus();
            return Error(v1::REASON_NOT_CONFIRMED,
                         "the flashlight tile was tapped once and is not ",
                         on ? "on" : "off")
                .Detail("check", "checked");
          })
          .status());
  return true;
}

}  // namespace

absl::StatusOr<Action> PlanHardwareAction(const v1::SetDisplayAction& action,
                                          const std::string& field) {
  if (!action.has_awake()) return InvalidField(field + ".awake", "is required");
  return Action{
      .run = [awake = action.awake()](
                 ActionContext& context) -> absl::StatusOr<std::string> {
        RETURN_IF_ERROR(context.WithShell([&](const ShellSession& shell) {
          const absl::StatusOr<bool> confirmed = SetDisplay(shell, awake);
          if (!confirmed.value_or(true)) context.NoteUnverified("awake");
          return confirmed.status();
        }));
        return awake ? "woke the display" : "put the display to sleep";
      },
      .oldest_sdk = 0};
}

absl::StatusOr<Action> PlanHardwareAction(const v1::SetVolumeAction& action,
                                          const std::string& field) {
  if (!action.has_level()) return InvalidField(field + ".level", "is required");
  ASSIGN_OR_RETURN(const int level,
                   CHECKED_NUMBER(field + ".", action, level, 0, 0, 1000));
  const v1::AudioStream stream =
      action.audio_stream() == v1::AUDIO_STREAM_UNSPECIFIED
          ? v1::AUDIO_STREAM_MUSIC
          : action.audio_stream();
  const std::string name = absl::AsciiStrToLower(
      absl::StripPrefix(v1::AudioStream_Name(stream), "AUDIO_STREAM_"));
  return ByShell(kVolumeSdk,
                 absl::StrCat("set the ", name, " volume to ", level),
                 [=](const ShellSession& shell) {
                   return SetVolume(shell, stream, level);
                 });
}

absl::StatusOr<Action> PlanHardwareAction(const v1::VibrateAction& action,
                                          const std::string& field) {
  ASSIGN_OR_RETURN(
      const Duration duration,
      CHECKED_DURATION(field + ".", action, duration, {300ms, 1ms, 10s}));
  return ByShell(
      kVibrationSdk, "vibrated for " + FormatSeconds(duration),
      [=](const ShellSession& shell) { return Vibrate(shell, duration); });
}

absl::StatusOr<Action> PlanHardwareAction(
    const v1::ShowNotificationAction& action, const std::string& field) {
  if (action.text().empty())
    return InvalidField(field + ".text", "is required");
  if (absl::StartsWith(action.tag(), "-"))
    return InvalidField(field + ".tag", "may not start with -");
  for (const auto& [name, text] : {std::pair(".title", action.title()),
                                   {".text", action.text()},
                                   {".tag", action.tag()}}) {
    if (text.size() > Selector::kMaxStringBytes ||
        absl::StrContains(text, '\0'))
      return InvalidField(field + name, "is over 4 KiB, or holds NUL");
  }
  return ByShell(kNotificationSdk, "showed a notification",
                 [=](const ShellSession& shell) {
                   return ShowNotification(shell, action);
                 });
}

absl::StatusOr<Action> PlanHardwareAction(const v1::SetFlashlightAction& action,
                                          const std::string& field) {
  if (!action.has_on()) return InvalidField(field + ".on", "is required");
  if (action.tile().size() > Selector::kMaxStringBytes)
    return InvalidField(field + ".tile", "is over 4 KiB");
  std::vector<std::string> names = {"flashlight", "torch"};
  if (!action.tile().empty()) names = {Fold(action.tile())};
  return Action{
      .run = [names, on = action.on()](
                 ActionContext& context) -> absl::StatusOr<std::string> {
        RETURN_IF_ERROR(context.Send(input::Panel::kQuickSettings));
        const absl::StatusOr<bool> tapped = SetTile(context, names, on);
        if (!context.WithShell(ClosePanels).ok())
          context.NoteUnverified("panel_closed");
        RETURN_IF_ERROR(tapped.status());
        return absl::StrCat(
            *tapped ? "turned the flashlight " : "the flashlight was already ",
            on ? "on" : "off");
      },
      .oldest_sdk = kPanelSdk};
}

}  // namespace uiwire::service
