#include "absl/strings/match.h"
#include "adb/shell_protocol.h"
#include "service/base/text.h"
#include "service/drivers/android/apps/install.h"
#include "service/drivers/android/apps/permissions.h"
#include "service/drivers/android/parts.h"
#include "service/drivers/android/stream_apk.h"

namespace uiwire::service {
namespace {

class PackageManager final : public Apps {
 public:
  explicit PackageManager(AdbSession adb) : adb_(std::move(adb)) {}

  absl::Status Check(v1::UiAction::KindCase action) override {
    return action == v1::UiAction::kSetPermissions ? adb_.Sdk(23).status()
                                                   : absl::OkStatus();
  }

  absl::StatusOr<v1::ListAppsResponse> List(bool include_system) override {
    ASSIGN_OR_RETURN(const int sdk, adb_.Sdk());
    ASSIGN_OR_RETURN(const int user, CurrentUser(adb_));
    const std::string options =
        absl::StrCat(sdk >= 28 ? " --show-versioncode" : "", " --user ", user);
    ASSIGN_OR_RETURN(const auto added, ListPackages(adb_, options + " -3"));
    ASSIGN_OR_RETURN(const auto listed,
                     include_system ? ListPackages(adb_, options) : added);
    v1::ListAppsResponse response;
    for (const auto& [package, version] : listed) {
      v1::ListedApp& app = *response.add_apps();
      app.set_package(package);
      app.set_version_code(version);
      app.set_system(!added.contains(package));
    }
    return response;
  }

  absl::StatusOr<v1::GetAppResponse> Describe(
      const std::string& package) override {
    ASSIGN_OR_RETURN(const InstalledApp app,
                     ReadAppWithSpecialAccess(adb_, package));
    ASSIGN_OR_RETURN(const Pids pids, ReadPids(adb_, package));
    v1::GetAppResponse response;
    response.set_package(package);
    response.set_version_name(app.version_name);
    response.set_version_code(app.version_code);
    response.set_running(pids && !pids->empty());
    for (const auto& [name, granted] : app.permissions) {
      v1::AppPermission& permission = *response.add_permissions();
      permission.set_name(name);
      permission.set_granted(granted);
    }
    return response;
  }

  absl::StatusOr<Installed> Install(const Installation& installation,
                                    const Gate& gate) override {
    return InstallApks(adb_.KeepingAShell(), installation, gate);
  }

  absl::StatusOr<Outcome> Uninstall(const std::string& package,
                                    const Gate& gate) override {
    // Android's own answer for an app that is not there is an internal error.
    ASSIGN_OR_RETURN(const InstalledApp before, ReadApp(adb_, package));
    // With --user it would also remove an app that came with the phone.
    ASSIGN_OR_RETURN(const adb::CommandResult result,
                     adb_.Execute("pm uninstall " + adb::Quote(package), gate));
    if (absl::StrContains(result.out + result.err, "DELETE_FAILED")) {
      return Error(v1::REASON_PERMISSION_DENIED,
                   "the phone refused to uninstall ", package, ": ",
                   OneLine(result.out + result.err))
          .Remedy(
              "An app that came with the phone, or that administers it, cannot "
              "be removed.");
    }
    if (!SaysSuccess(result.out))
      return CommandFailed("uninstall " + package, result);

    const absl::StatusOr<InstalledApp> after = ReadApp(adb_, package);
    if (ReasonOf(after.status()) == v1::REASON_APP_NOT_FOUND)
      return Outcome{"uninstalled " + package, Confirmation::Confirmed()};
    if (!after.ok())
      return Error(after.status())
          .Prefix("the phone said that it had removed it, and then ");
    const bool is_older = after->version_code != before.version_code ||
                          after->code_path != before.code_path;
    if (is_older || (after->system && after->code_path.empty())) {
      return Outcome{
          "removed the updates of " + package + ", which is still installed",
          Confirmation::ConfirmedIf(is_older, "removed")};
    }
    return NotConfirmed("removed", "the phone said that it had removed ",
                        package, ", and still has it")
        .Remedy("Check whether a device policy holds it.");
  }

  absl::StatusOr<Confirmation> Clear(const std::string& package,
                                     const Gate& gate) override {
    ASSIGN_OR_RETURN(const InstalledApp before, ReadApp(adb_, package));
    ASSIGN_OR_RETURN(const Pids pids, ReadPids(adb_, package));
    ASSIGN_OR_RETURN(const adb::CommandResult result,
                     adb_.Execute("pm clear " + before.Arguments(), gate));
    if (!SaysSuccess(result.out))
      return CommandFailed("clear " + package, result);
    RETURN_IF_ERROR(ResetSpecialAccess(adb_, package, gate));
    // The shell cannot see an app's data. But clearing it also stops the app,
    // and takes back the permissions that a person gave it.
    if (pids && !pids->empty() && !before.has_other_users)
      return ConfirmStopped(adb_, package, pids);
    ASSIGN_OR_RETURN(const InstalledApp after, ReadApp(adb_, package));
    return Confirmation::ConfirmedIf(after.permissions != before.permissions,
                                     "cleared");
  }

  absl::StatusOr<Outcome> SetPermissions(const v1::SetPermissionsAction& set,
                                         const Gate& gate) override {
    return service::SetPermissions(adb_, set, gate);
  }

 private:
  const AdbSession adb_;
};

}  // namespace

std::shared_ptr<Apps> AndroidApps(const AdbSession& adb) {
  return std::make_shared<PackageManager>(adb);
}

}  // namespace uiwire::service
