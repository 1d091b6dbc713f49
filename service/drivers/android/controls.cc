#include "service/drivers/android/controls.h"

#include <re2/re2.h>

#include "absl/strings/match.h"
#include "adb/shell_protocol.h"
#include "service/base/text.h"
#include "service/drivers/android/shell_input.h"
#include "service/drivers/android/state/state_parsers.h"

namespace uiwire::service {
namespace {

struct VolumeReading {
  int level, lowest, highest;
};

absl::StatusOr<VolumeReading> ReadVolume(const adb::CommandResult& result) {
  VolumeReading volume;
  if (RE2::PartialMatch(result.out,
                        R"(volume is (\d+) in range \[(\d+)\.\.(\d+)\])",
                        &volume.level, &volume.lowest, &volume.highest))
    return volume;
  return CommandFailed("give its volume", result);
}

}  // namespace

absl::StatusOr<int> RequireSdk(const ShellSession& shell, int oldest) {
  ASSIGN_OR_RETURN(const int sdk, shell.Sdk());
  RETURN_IF_ERROR(CheckSdk(sdk, oldest));
  return sdk == 0 ? INT_MAX : sdk;
}

absl::StatusOr<bool> SetDisplay(const ShellSession& shell, bool awake) {
  const input::Key key = {awake ? 224 : 223};
  ASSIGN_OR_RETURN(const adb::CommandResult pressed,
                   shell.Execute(*InputCommand(key)));
  RETURN_IF_ERROR(InterpretInputResult(key, pressed));
  const Instant give_up = Now() + 3s;
  do {
    ASSIGN_OR_RETURN(const adb::CommandResult power,
                     shell.Query("dumpsys power"));
    const v1::DisplayState display =
        ParseDisplay(power.out).value_or(v1::DisplayState());
    if (!display.has_awake() || display.awake() == awake)
      return display.has_awake();
  } while (!shell.device.SleepUntil(std::min(shell.deadline, Now() + 100ms)) &&
           Now() < give_up);
  return Error(v1::REASON_NOT_CONFIRMED,
               "the key was pressed, and the display is still ",
               awake ? "off" : "on")
      .Detail("check", "awake");
}

absl::Status SetVolume(const ShellSession& shell, v1::AudioStream stream,
                       int level) {
  ASSIGN_OR_RETURN(const int sdk, RequireSdk(shell, kVolumeSdk));
  const int number = stream == v1::AUDIO_STREAM_ACCESSIBILITY
                         ? 10
                         : stream - v1::AUDIO_STREAM_CALL;
  const std::string command = absl::StrCat(
      sdk >= 30 ? "cmd media_session" : "media", " volume --stream ", number);
  ASSIGN_OR_RETURN(const adb::CommandResult asked,
                   shell.Query(command + " --get"));
  ASSIGN_OR_RETURN(const VolumeReading before, ReadVolume(asked));
  if (level < before.lowest || level > before.highest) {
    return InvalidField("set_volume.level", "must be from ", before.lowest,
                        " to ", before.highest,
                        " for this stream on this phone, and is ", level);
  }
  ASSIGN_OR_RETURN(
      const adb::CommandResult told,
      shell.Execute(absl::StrCat(command, " --set ", level, " --get")));
  ASSIGN_OR_RETURN(const VolumeReading after, ReadVolume(told));
  if (after.level == level) return absl::OkStatus();
  return Error(v1::REASON_NOT_CONFIRMED, "the volume was set to ", level,
               " and is ", after.level)
      .Detail("check", "volume")
      .Remedy("Do Not Disturb, or a headphone limit, can hold a volume back.");
}

absl::Status Vibrate(const ShellSession& shell, Duration duration) {
  ASSIGN_OR_RETURN(const int sdk, RequireSdk(shell, kVibrationSdk));
  if (sdk >= 31) {
    ASSIGN_OR_RETURN(const adb::CommandResult vibrators,
                     shell.Query("cmd vibrator_manager list"));
    if (absl::StrContains(vibrators.out, "No vibrator"))
      return Error(v1::REASON_UNSUPPORTED, "this phone has no vibrator");
  }
  // -f overrides Do Not Disturb.
  ASSIGN_OR_RETURN(const adb::CommandResult result,
                   shell.Execute(absl::StrCat(
                       sdk >= 31   ? "cmd vibrator_manager synced -f oneshot "
                       : sdk >= 29 ? "cmd vibrator vibrate -f "
                                   : "cmd vibrator vibrate ",
                       ToMillis(duration))));
  if (absl::StrContains(result.out, "DND mode")) {
    return Error(v1::REASON_PERMISSION_DENIED,
                 "the phone did not vibrate, since Do Not Disturb is on")
        .Remedy("Turn it off.");
  }
  return result.exit_code == 0 ? absl::OkStatus()
                               : CommandFailed("vibrate", result);
}

absl::Status ShowNotification(const ShellSession& shell,
                              const v1::ShowNotificationAction& notification) {
  RETURN_IF_ERROR(RequireSdk(shell, kNotificationSdk).status());
  ASSIGN_OR_RETURN(
      const adb::CommandResult result,
      shell.Execute(absl::StrCat(
          "cmd notification post -S bigtext ",
          notification.title().empty()
              ? ""
              : "-t " + adb::Quote(notification.title()),
          " ",
          adb::Quote(notification.tag().empty() ? "uiwire"
                                                : notification.tag()),
          " ", adb::Quote(notification.text()))));
  return result.exit_code == 0 && absl::StrContains(result.out, "posting:")
             ? absl::OkStatus()
             : CommandFailed("post the notification", result);
}

absl::Status ClosePanels(const ShellSession& shell) {
  ASSIGN_OR_RETURN(const adb::CommandResult result,
                   shell.Execute("cmd statusbar collapse"));
  return result.exit_code == 0 ? absl::OkStatus()
                               : CommandFailed("close its panels", result);
}

}  // namespace uiwire::service
