#include "service/drivers/android/settings.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "adb/shell_protocol.h"
#include "re2/re2.h"
#include "service/base/loopback.h"
#include "service/base/text.h"
#include "service/drivers/adb_error.h"
#include "service/drivers/android/shell_input.h"

namespace uiwire::service {
namespace {

using Setting = input::Setting;

constexpr const char* kAnimationScales[] = {"window_animation_scale",
                                            "transition_animation_scale",
                                            "animator_duration_scale"};
constexpr char kCurrentUser[] = " --user \"$(am get-current-user)\"";

std::vector<std::string> SettingWords(absl::string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \r\n"), absl::SkipEmpty());
}

std::string SettingReadCommand(const Setting& setting) {
  switch (setting.kind) {
    case Setting::kOrientation:
      return "settings get system accelerometer_rotation; settings get system "
             "user_rotation";
    case Setting::kAnimations:
      return absl::StrCat(
          "settings get global ",
          absl::StrJoin(kAnimationScales, "; settings get global "));
    case Setting::kDarkMode:
      return "cmd uimode night";
    case Setting::kAirplaneMode:
      return "cmd connectivity airplane-mode";
    default:
      return absl::StrCat("cmd locale get-app-locales ",
                          adb::Quote(setting.package), kCurrentUser);
  }
}

std::optional<std::string> ParseSetting(Setting::Kind kind,
                                        const std::string& output) {
  std::string value;
  std::string more;
  const auto has = [&](const char* pattern, auto*... parts) {
    return RE2::PartialMatch(output, RE2(pattern, RE2::Latin1), parts...);
  };
  if (kind == Setting::kOrientation &&
      has(R"(^(\d|null)\s+([0-3]|null)\s*$)", &value, &more))
    return (value == "1" ? "auto " : "") + (more == "null" ? "0" : more);
  if (kind == Setting::kAnimations && has(R"(^(?:(?:[\d.]+|null)\s+){3}$)"))
    return absl::StrJoin(SettingWords(output), " ");
  if ((kind == Setting::kDarkMode && has(R"(Night mode: (\w+))", &value)) ||
      (kind == Setting::kAirplaneMode &&
       has(R"(^(enabled|disabled)\b)", &value)) ||
      (kind == Setting::kAppLocale && has(R"( are \[([\w,-]*)\])", &value)))
    return value;
  return std::nullopt;
}

bool SettingAgrees(const Setting& wanted, const std::string& found) {
  if (wanted.value == "auto") return absl::StartsWith(found, "auto");
  if (wanted.kind != Setting::kAnimations)
    return absl::EqualsIgnoreCase(found, wanted.value);
  const auto scale = [](const std::string& word) {
    double number = 0;
    return absl::SimpleAtod(word, &number) ? number : 1;
  };
  return std::ranges::equal(SettingWords(found), SettingWords(wanted.value), {},
                            scale, scale);
}

std::string RotationCommand(const std::vector<std::string>& words, int sdk) {
  const bool is_auto = words.front() == "auto";
  const std::string turns =
      words.back() == "auto" ? "" : adb::Quote(words.back());
  if (sdk < 29)
    return absl::StrCat(
        "settings put system accelerometer_rotation ", is_auto ? 1 : 0,
        turns.empty() ? "" : " && settings put system user_rotation ", turns);
  const std::string wm =
      sdk >= 31 ? "wm user-rotation " : "wm set-user-rotation ";
  return absl::StrCat(turns.empty() ? "true" : wm + "lock " + turns,
                      is_auto ? " && " + wm + "free" : "");
}

}  // namespace

absl::StatusOr<int> AndroidSettings::Sdk() {
  ASSIGN_OR_RETURN(const adb::CommandResult result,
                   shell_.RunAlone("getprop ro.build.version.sdk"));
  int sdk = 0;
  return absl::SimpleAtoi(result.out, &sdk) ? sdk : INT_MAX;
}

absl::StatusOr<bool> AndroidSettings::IsOnWifi() {
  const std::string& serial = shell_.transport().serial;
  if (absl::StrContains(serial, "._adb")) return true;  // A name from mDNS.
  if (!absl::StrContains(serial, ':')) return false;
  ASSIGN_OR_RETURN(
      const adb::CommandResult result,
      shell_.RunAlone(
          "echo \"emulator=$(getprop ro.boot.qemu)$(getprop ro.kernel.qemu) "
          "port=$(getprop service.adb.tcp.port) port=$(getprop "
          "persist.adb.tcp.port) port=$(getprop service.adb.tls.port)\""));
  if (absl::StrContains(result.out, "emulator=1")) return false;
  // A port on this host is a tunnel, which may end at USB or at the phone's own
  // port.
  return !IsOnThisHostOnly(serial) ||
         RE2::PartialMatch(result.out, "port=[1-9]");
}

absl::Status AndroidSettings::Check(const Setting& setting) {
  ASSIGN_OR_RETURN(const int sdk, Sdk());
  RETURN_IF_ERROR(CheckSdk(sdk, setting.kind == Setting::kDarkMode       ? 29
                                : setting.kind == Setting::kAirplaneMode ? 30
                                : setting.kind == Setting::kAppLocale    ? 33
                                                                         : 0));
  if (setting.kind != Setting::kAirplaneMode || setting.value != "enabled")
    return absl::OkStatus();
  ASSIGN_OR_RETURN(const bool is_on_wifi, IsOnWifi());
  if (!is_on_wifi) return absl::OkStatus();
  return Error(v1::REASON_UNSUPPORTED,
               "adb reaches this phone over Wi-Fi, which airplane mode would "
               "cut with no way back")
      .Remedy("Attach the phone by USB.");
}

absl::StatusOr<std::string> AndroidSettings::Read(const Setting& setting) {
  ASSIGN_OR_RETURN(const adb::CommandResult result,
                   shell_.RunAlone(SettingReadCommand(setting)));
  if (absl::StrContains(result.out + result.err, "Unknown package"))
    return Error(v1::REASON_APP_NOT_FOUND, "no app named ", setting.package,
                 " is installed");
  if (std::optional<std::string> value = ParseSetting(setting.kind, result.out))
    return *std::move(value);
  return CommandFailed("give the setting", result);
}

absl::StatusOr<std::string> AndroidSettings::WriteCommand(
    const Setting& setting) {
  const std::vector<std::string> words = SettingWords(setting.value);
  if (setting.kind == Setting::kOrientation) {
    ASSIGN_OR_RETURN(const int sdk, Sdk());
    return RotationCommand(words, sdk);
  }
  if (setting.kind == Setting::kDarkMode)
    return "cmd uimode night " + adb::Quote(setting.value);
  if (setting.kind == Setting::kAirplaneMode)
    return absl::StrCat("cmd connectivity airplane-mode ",
                        setting.value == "enabled" ? "enable" : "disable");
  if (setting.kind == Setting::kAppLocale) {
    RETURN_IF_ERROR(Read(setting).status());  // For an app that is not there.
    return absl::StrCat(
        "cmd locale set-app-locales ", adb::Quote(setting.package),
        kCurrentUser,
        words.empty() ? "" : " --locales " + adb::Quote(setting.value));
  }
  std::vector<std::string> commands;
  for (size_t i = 0; i < std::min(words.size(), std::size(kAnimationScales));
       ++i) {
    commands.push_back(
        words[i] == "null"
            ? absl::StrCat("settings delete global ", kAnimationScales[i])
            : absl::StrCat("settings put global ", kAnimationScales[i], " ",
                           adb::Quote(words[i])));
  }
  return absl::StrJoin(commands, " && ");
}

absl::Status AndroidSettings::Write(const Setting& setting, const Gate& gate) {
  ASSIGN_OR_RETURN(const std::string command, WriteCommand(setting));
  RETURN_IF_ERROR(gate());
  const absl::StatusOr<adb::CommandResult> result =
      adb::Shell(shell_.transport()).RunAlone(command, Now() + 30s);
  if (!result.ok()) return FromAdbInput(result.status());
  if (result->exit_code != 0 || SaysPermissionDenied(result->err + result->out))
    return CommandFailed("change the setting", *result);
  for (const Instant limit = Now() + 1s;;) {
    ASSIGN_OR_RETURN(const std::string found, Read(setting));
    if (SettingAgrees(setting, found)) return absl::OkStatus();
    if (Now() < limit && !shell_.transport().interrupt->Wait(Now() + 100ms))
      continue;
    return Error(v1::REASON_NOT_CONFIRMED, "it was set to ",
                 Quoted(setting.value), " and is ", Quoted(found))
        .Detail("check", "setting")
        .Remedy("Check whether a device policy or the phone's maker holds it.");
  }
}

}  // namespace uiwire::service
