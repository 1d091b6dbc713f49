#pragma once

#include "service/calls/shell_call.h"
#include "uiwire/v1/ui.pb.h"

namespace uiwire::service {

// Controls that the shell has a command for. One that this release of Android
// lacks is UNSUPPORTED, before anything is sent.

// Returns false if the phone does not say whether its display is on.
absl::StatusOr<bool> SetDisplay(const ShellSession& shell, bool awake);

// NOT_CONFIRMED if the level read back differs.
absl::Status SetVolume(const ShellSession& shell, v1::AudioStream stream,
                       int level);

absl::Status Vibrate(const ShellSession& shell, Duration duration);

absl::Status ShowNotification(const ShellSession& shell,
                              const v1::ShowNotificationAction& notification);

absl::Status ClosePanels(const ShellSession& shell);

// The oldest API levels that have each.
inline constexpr int kVolumeSdk = 26;
inline constexpr int kVibrationSdk = 26;
inline constexpr int kNotificationSdk = 29;
inline constexpr int kPanelSdk = 24;
absl::StatusOr<int> RequireSdk(const ShellSession& shell, int oldest);

}  // namespace uiwire::service
