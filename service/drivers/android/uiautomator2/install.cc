#include "service/drivers/android/uiautomator2/install.h"

#include <re2/re2.h>

#include <semaphore>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "service/base/log.h"
#include "service/base/text.h"
#include "service/drivers/adb_error.h"
#include "service/drivers/android/stream_apk.h"

namespace uiwire::service {
namespace {

// Streams the file, so that nothing is left on the phone.
absl::Status InstallApk(const adb::Transport& transport,
                        const std::string& apk) {
  const Instant limit = Now() + 120s;
  absl::StatusOr<adb::Socket> socket = transport.Open(
      absl::StrCat(kCmdPackage, "install -r -S ", apk.size()), limit);
  if (!socket.ok()) return FromAdb(socket.status());
  std::string reply;
  RETURN_IF_ERROR(StreamApk(
      *socket, [&](size_t at) { return apk.substr(at, 256 << 10); }, reply,
      limit));
  ReadInstallAnswer(*socket, reply, limit);
  if (SaysSuccess(reply)) return absl::OkStatus();
  if (reply.empty()) {
    return Error(v1::REASON_DEVICE_OFFLINE, "the install got no answer");
  }
  return Error(v1::REASON_UIAUTOMATOR_FAILED,
               "the phone refused to install the UiAutomator2 server: ",
               OneLine(reply, 300))
      .Remedy(
          "Allow installing over USB in the developer options and free some "
          "space, or use "
          "the uiautomator driver.");
}

absl::Status InstallBoth(AndroidShell& shell, const ApkStore::Apks& apks,
                         bool uninstall_first) {
  if (uninstall_first) {
    RETURN_IF_ERROR(
        shell
            .RunAlone(absl::StrCat("pm uninstall ", kUia2Package,
                                   "; pm uninstall ", kUia2TestPackage))
            .status());
  }
  for (const std::string& apk : apks)
    RETURN_IF_ERROR(InstallApk(shell.transport(), apk));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Uia2Installation> InspectForUia2(const adb::Transport& transport,
                                                Instant deadline) {
  const absl::StatusOr<adb::CommandResult> result =
      adb::Shell(transport).RunAlone(
          absl::StrCat("echo \"sdk=$(getprop ro.build.version.sdk) "
                       "release=$(getprop ro.build.version.release)\"; "
                       "dumpsys package ",
                       kUia2Package, "; pm list instrumentation"),
          deadline);
  if (!result.ok()) return FromAdb(result.status());
  Uia2Installation phone;
  static const RE2& android =
      *new RE2(R"(sdk=(\d+) release=(\S*))", RE2::Latin1);
  static const RE2& version = *new RE2(R"(versionName=(\S+))", RE2::Latin1);
  RE2::PartialMatch(result->out, android, &phone.sdk, &phone.release);
  RE2::PartialMatch(result->out, version, &phone.server_version);
  phone.has_runner = absl::StrContains(
      result->out, absl::StrCat("instrumentation:", kUia2TestPackage, "/"));
  return phone;
}

absl::StatusOr<int> EnsureUia2Installed(AndroidShell& shell, ApkStore& store) {
  const auto inspect = [&] {
    return InspectForUia2(shell.transport(), Now() + 30s);
  };
  ASSIGN_OR_RETURN(const Uia2Installation phone, inspect());
  if (!phone.CanRunServer()) {
    return Error(v1::REASON_UNSUPPORTED,
                 "the UiAutomator2 server needs Android 8 (API ",
                 Uia2Installation::kOldestSdk, "), and this phone has API ",
                 phone.sdk)
        .Remedy("Use the uiautomator driver.");
  }
  if (phone.HasPinnedServer()) return phone.sdk;
  const absl::StatusOr<std::shared_ptr<const ApkStore::Apks>> apks =
      store.Load();
  if (!apks.ok()) {
    return Error(apks.status())
        .Prefix(absl::StrCat("UiAutomator2 server ", kUia2Version,
                             " is not on the phone, and "));
  }

  // A rack of new phones takes turns, but a stuck one does not keep its place.
  static std::counting_semaphore<> places(8);
  const bool has_place = places.try_acquire_for(10s);
  const absl::Cleanup leave = [&] {
    if (has_place) places.release();
  };
  LogInfo("installing the UiAutomator2 server",
          {{"device", shell.transport().serial}, {"version", kUia2Version}});
  const bool half_there = phone.server_version.empty() == phone.has_runner;
  absl::Status installed = InstallBoth(shell, **apks, half_there);
  if (absl::StrContains(installed.message(), "_VERSION_DOWNGRADE") ||
      absl::StrContains(installed.message(), "_UPDATE_INCOMPATIBLE")) {
    installed = InstallBoth(shell, **apks, /*uninstall_first=*/true);
  }
  RETURN_IF_ERROR(installed);
  // The runner can take a moment to be known. Starting reports it if it is not.
  for (const Instant limit = Now() + 10s; Now() < limit;) {
    ASSIGN_OR_RETURN(const Uia2Installation now, inspect());
    if (now.has_runner || shell.transport().interrupt->Wait(Now() + 200ms))
      break;
  }
  return phone.sdk;
}

}  // namespace uiwire::service
