#pragma once

#include "service/drivers/android_shell.h"
#include "service/drivers/apks.h"

namespace uiwire {

// Puts the pinned server on the phone, unless it is there, in which case the
// APK files are not read. Returns the phone's API level, or 0 if unknown.
//   UNSUPPORTED         The phone is too old for it.
//   UIAUTOMATOR_FAILED  The files are missing or altered, or the phone refused.
absl::StatusOr<int> EnsureUia2Installed(AndroidShell& shell, ApkStore& store);

}  // namespace uiwire
