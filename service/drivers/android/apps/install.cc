#include "service/drivers/android/apps/install.h"

#include <future>

#include "re2/re2.h"
#include "service/base/text.h"
#include "service/base/validation.h"
#include "service/drivers/adb_error.h"
#include "service/drivers/android/apps/install_errors.h"
#include "service/drivers/android/apps/manifest.h"
#include "service/drivers/android/apps/packages.h"
#include "service/drivers/android/dumpsys.h"
#include "service/drivers/android/stream_apk.h"

namespace uiwire::service {
namespace {

absl::StatusOr<Manifest> ReadBaseManifest(const std::vector<AppFile>& apks) {
  Manifest base;
  size_t bases = 0;
  for (size_t i = 0; i < apks.size(); ++i) {
    const absl::StatusOr<Manifest> manifest = ReadManifest(apks[i].path);
    if (!manifest.ok())
      return InvalidField(
                 "content",
                 apks.size() == 1 ? "the file" : absl::StrCat("file ", i + 1),
                 " is no APK: it ", manifest.status().message())
          .Detail("file", i + 1)
          .Remedy("Give the app's .apk file.");
    if (i > 0 && manifest->package != base.package)
      return InvalidField("content", "the APKs are of two apps, ", base.package,
                          " and ", manifest->package)
          .Remedy("Install each app in a call of its own.");
    if (i == 0 || manifest->split.empty()) base = *manifest;
    bases += manifest->split.empty();
  }
  if (bases == 1) return base;
  return InvalidField("content", "has ", Plural(bases, "base APK"), " of ",
                      base.package)
      .Remedy("Give one base APK, with any of its splits.");
}

// Streams an app's APKs to `cmd package`.
struct ApkSender {
  absl::Status Send() const {
    ASSIGN_OR_RETURN(const int sdk, adb.Sdk(24));
    const v1::InstallAppRequest& options = installation.options;
    size_t bytes = 0;
    for (const AppFile& apk : installation.files) bytes += apk.size;
    const std::string flags =
        absl::StrCat(" -r -t", options.grant_permissions() ? " -g" : "",
                     options.allow_downgrade() ? " -d" : "",
                     options.allow_old_target() && sdk >= 34
                         ? " --bypass-low-target-sdk-block"
                         : "",
                     " -S ", bytes);
    installation.on_progress("sending " + package + " to the phone");
    if (installation.files.size() > 1) return SendSplits(flags);
    return RunStep("install" + flags, &installation.files[0],
                   /*installs=*/true);
  }

  absl::Status SendSplits(const std::string& flags) const {
    RETURN_IF_ERROR(before_whole());
    ASSIGN_OR_RETURN(const adb::CommandResult created,
                     adb.Execute("cmd package install-create" + flags, gate));
    int session = 0;
    if (!RE2::PartialMatch(created.out, R"(Success[^\[]*\[(\d+)\])", &session))
      return InstallRefused(package, created.out + created.err);
    const std::vector<AppFile>& apks = installation.files;
    absl::Status outcome;
    for (size_t i = 0; i < apks.size() && outcome.ok(); ++i)
      outcome = RunStep(absl::StrCat("install-write -S ", apks[i].size, " ",
                                     session, " ", i, ".apk -"),
                        &apks[i], /*installs=*/false);
    if (outcome.ok())
      return RunStep(absl::StrCat("install-commit ", session), nullptr,
                     /*installs=*/true);
    // This call's own session may have been interrupted.
    AdbSession tidying = {adb.transport, Now() + 500ms};
    tidying.transport.interrupt = nullptr;
    tidying.Query(absl::StrCat("cmd package install-abandon ", session))
        .IgnoreError();
    return outcome;
  }

  // Runs `cmd package` with `apk`, which may be null, as its input.
  absl::Status RunStep(const std::string& arguments, const AppFile* apk,
                       bool installs) const {
    // A part of an APK changes nothing, so before_whole() has that gate.
    if (apk == nullptr || !installs) RETURN_IF_ERROR(gate());
    absl::StatusOr<adb::Socket> socket =
        adb.transport.Open(kCmdPackage + arguments, adb.deadline);
    if (!socket.ok())
      return apk != nullptr ? FromAdb(socket.status())
                            : FromAdbInput(socket.status());
    bool is_all_sent = apk == nullptr;
    std::string answer;
    if (apk != nullptr) {
      RETURN_IF_ERROR(StreamApk(
          *socket,
          [&](size_t at) -> absl::StatusOr<std::string> {
            ASSIGN_OR_RETURN(std::string piece, apk->piece_at(at));
            is_all_sent = at + piece.size() == apk->size;
            if (is_all_sent && installs && !piece.empty())
              RETURN_IF_ERROR(before_whole());
            return piece;
          },
          answer, adb.deadline));
    }
    std::string prompt;
    while (!ReadInstallAnswer(*socket, answer, adb.Within(2s).deadline) &&
           Now() < adb.deadline) {
      prompt = FindPrompt();
      installation.on_progress(
          prompt.empty() ? "the phone is installing; if that lasts, look for a "
                           "prompt on its screen"
                         : "waiting on a prompt on the phone, from " + prompt);
    }
    if (SaysSuccess(answer)) return absl::OkStatus();
    if (RE2::PartialMatch(
            ValidUtf8(answer),
            "Failure|Error|Exception|Unknown|find service|not found"))
      return InstallRefused(package, answer);
    if (!installs || !is_all_sent)
      return Error(
          v1::REASON_DEVICE_OFFLINE,
          "the APK did not reach the phone whole; nothing was installed");
    return Error(v1::REASON_OUTCOME_UNKNOWN, "the phone has ", package,
                 " and has not said whether it installed it; ",
                 prompt.empty() ? "a prompt may be waiting on its screen"
                                : "it is waiting on a prompt from " + prompt)
        .Remedy("Answer any prompt on the phone, and check with `uiwire app " +
                package + "`.");
  }

  // The package of the installer or verifier that has the focus, if one does.
  std::string FindPrompt() const {
    const auto windows = adb.Within(2s).Query(kWindowsCommand);
    std::string owner;
    RE2::PartialMatch(
        windows.ok() ? ValidUtf8(windows->out) : "",
        R"(mCurrentFocus=\S+ \S+ ([\w.]*(?:vending|installer|securitycenter|safecenter|android\.gms)))",
        &owner);
    return owner;
  }

  const AdbSession& adb;
  const Installation& installation;
  const std::string& package;
  const Gate& gate;
  // Called once, while the phone has too little to install anything. It
  // passes the gate.
  std::function<absl::Status()> before_whole;
};

}  // namespace

absl::StatusOr<Installed> InstallApks(const AdbSession& adb,
                                      const Installation& installation,
                                      const Gate& gate) {
  ASSIGN_OR_RETURN(const Manifest base, ReadBaseManifest(installation.files));
  // While the APK is on its way.
  const std::shared_future<absl::StatusOr<InstalledApp>> reading = std::async(
      std::launch::async, [&] { return ReadApp(adb, base.package); });
  const auto note_if_new = [&]() -> absl::Status {
    const absl::Status found = reading.get().status();
    if (!found.ok())
      RETURN_IF_ERROR(installation.before_adding(
          base.package, ReasonOf(found) == v1::REASON_APP_NOT_FOUND
                            ? absl::OkStatus()
                            : found));
    return gate();
  };
  RETURN_IF_ERROR(
      (ApkSender{adb, installation, base.package, gate, note_if_new}.Send()));

  const absl::StatusOr<InstalledApp>& before = reading.get();
  const absl::StatusOr<InstalledApp> app =
      ReadApp(adb, base.package,
              before.ok() ? std::optional(before->user) : std::nullopt);
  if (!app.ok() && ReasonOf(app.status()) != v1::REASON_APP_NOT_FOUND)
    return Error(app.status())
        .Prefix("the phone said that it had installed it, and then ");
  // Two builds often have one version code, and then only the path differs.
  const bool is_new =
      app.ok() &&
      (before.ok() ? before->version_code != app->version_code ||
                         before->code_path != app->code_path
                   : ReasonOf(before.status()) == v1::REASON_APP_NOT_FOUND);
  if (!app.ok() ||
      (base.version_code &&
       static_cast<uint32_t>(app->version_code) != base.version_code) ||
      (!is_new && before.ok() && !app->code_path.empty())) {
    return NotConfirmed(
               "version", "the phone said that it had installed ",
               base.version_code
                   ? absl::StrCat("version ", *base.version_code, " of ")
                   : "",
               base.package, ", and has ",
               app.ok() ? absl::StrCat(app->version_code,
                                       is_new ? "" : ", as before")
                        : "none")
        .Remedy("Check whether a device policy or a security app removes it.");
  }
  v1::InstallAppResponse installed;
  installed.set_package(app->package);
  installed.set_version_name(app->version_name);
  installed.set_version_code(app->version_code);
  return Installed{
      installed,
      {absl::StrCat("installed ", app->package, " ", app->version_name, " (",
                    app->version_code, ")"),
       Confirmation::ConfirmedIf(is_new, "replaced")}};
}

}  // namespace uiwire::service
