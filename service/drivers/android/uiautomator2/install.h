#pragma once

#include "service/drivers/android/android_shell.h"
#include "service/drivers/android/uiautomator2/apks.h"

namespace uiwire::service {

// A phone's Android version, and what it has of the server.
struct Uia2Installation {
  static constexpr int kOldestSdk = 26;

  int sdk = 0;  // 0 if the phone does not say.
  std::string release;
  std::string server_version;  // Empty if it is not installed.
  bool has_runner = false;

  bool CanRunServer() const { return sdk == 0 || sdk >= kOldestSdk; }
  bool HasPinnedServer() const {
    return server_version == kUia2Version && has_runner;
  }
};

// Asks on a socket of its own. Threads: any.
absl::StatusOr<Uia2Installation> InspectForUia2(const adb::Transport& transport,
                                                Instant deadline);

// Puts the pinned server on the phone, unless it is there, in which case the
// APK files are not read. Returns the phone's API level, or 0 if unknown.
//   UNSUPPORTED         The phone is too old for it.
//   UIAUTOMATOR_FAILED  The files are missing or altered, or the phone refused.
absl::StatusOr<int> EnsureUia2Installed(AndroidShell& shell, ApkStore& store);

}  // namespace uiwire::service
