#include "service/drivers/ios/wda_settings.h"

#include "absl/strings/escaping.h"

namespace uiwire::service {

absl::Status CheckWdaSetting(WdaClient& client, const input::Setting& setting) {
  if (setting.kind == input::Setting::kDarkMode ||
      (setting.kind == input::Setting::kOrientation && setting.value != "auto"))
    return absl::OkStatus();
  if (setting.kind != input::Setting::kClipboard)
    return Error(v1::REASON_UNSUPPORTED,
                 "WebDriverAgent cannot change that setting")
        .Remedy("Change it in the Settings app.");
  ASSIGN_OR_RETURN(const Json info, ValueOf(client.Read("/wda/device/info")));
  if (info.contains("isSimulator") && info["isSimulator"] == true)
    return absl::OkStatus();
  return Error(v1::REASON_UNSUPPORTED,
               "an iPhone lets only the app in front set the clipboard")
      .Remedy("Use fill or type.");
}

absl::StatusOr<std::string> ReadWdaSetting(WdaClient& client,
                                           const input::Setting& setting) {
  if (setting.kind == input::Setting::kOrientation) {
    ASSIGN_OR_RETURN(const Json orientation,
                     ValueOf(client.Read("~/orientation")));
    return orientation == "LANDSCAPE" ? "1" : "0";
  }
  ASSIGN_OR_RETURN(const Json info, ValueOf(client.Read("/wda/device/info")));
  return StringIn(info, "userInterfaceStyle") == "dark" ? "yes" : "no";
}

absl::Status WriteWdaSetting(WdaClient& client, const input::Setting& setting,
                             const Gate& gate) {
  constexpr const char* kOrientations[] = {
      "PORTRAIT", "LANDSCAPE", "UIA_DEVICE_ORIENTATION_PORTRAIT_UPSIDEDOWN",
      "UIA_DEVICE_ORIENTATION_LANDSCAPERIGHT"};
  const bool is_dark_mode = setting.kind == input::Setting::kDarkMode;
  ASSIGN_OR_RETURN(
      const WebDriverReply reply,
      is_dark_mode
          ? client.Write("/wda/device/appearance",
                         {{"name", setting.value == "yes" ? "dark" : "light"}},
                         gate)
      : setting.kind == input::Setting::kOrientation
          ? client.Write("~/orientation",
                         {{"orientation", kOrientations[setting.value[0] & 3]}},
                         gate)
          : client.Write("~/wda/setPasteboard",
                         {{"content", absl::Base64Escape(setting.value)}},
                         gate));
  const auto not_taken = [](absl::string_view why) -> absl::Status {
    return Error(v1::REASON_NOT_CONFIRMED,
                 "iOS did not take the setting: ", why)
        .Detail("check", "setting")
        .Remedy(
            "Check that the app in front and this release of iOS allow it.");
  };
  if (!reply.error.empty()) return not_taken(reply.Words());
  if (!is_dark_mode) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string found, ReadWdaSetting(client, setting));
  return found == setting.value ? absl::OkStatus()
                                : not_taken("it reads back unchanged");
}

}  // namespace uiwire::service
