#include "service/features/apps/apps.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "adb/shell_protocol.h"
#include "service/base/text.h"
#include "service/drivers/android/shell_input.h"
#include "service/drivers/android/stream_apk.h"
#include "service/drivers/android/apps/permissions.h"

namespace uiwire::service {
namespace {

// Version codes, by package.
absl::StatusOr<std::map<std::string, int64_t>> ListPackages(
    const ShellSession& shell, const std::string& options) {
  ASSIGN_OR_RETURN(const adb::CommandResult result,
                   shell.Query("pm list packages" + options));
  std::map<std::string, int64_t> packages;
  for (absl::string_view line : absl::StrSplit(result.out, '\n')) {
    if (!absl::ConsumePrefix(&line, "package:")) continue;
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(line, " versionCode:");
    int64_t version = 0;
    packages[OneLine(parts.first, 255)] =
        absl::SimpleAtoi(parts.second, &version) ? version : 0;
  }
  if (packages.empty() &&
      (result.exit_code != 0 || !result.out.empty() || !result.err.empty()))
    return CommandFailed("list its apps", result);
  return packages;
}

}  // namespace

absl::StatusOr<Plan<v1::UninstallAppResponse>> PlanApps(
    const v1::UninstallAppRequest& request) {
  RETURN_IF_ERROR(CheckPackage(request.package(), "package"));
  ASSIGN_OR_RETURN(
      const Duration timeout,
      CHECKED_DURATION("", request, timeout, {60s, kOverZero, 10min}));
  return PlanShellCall<v1::UninstallAppResponse>(
      Queue::kInstalls, timeout,
      [package = request.package()](const Call&, const ShellSession& shell)
          -> absl::StatusOr<v1::UninstallAppResponse> {
        // Android's own answer for an app that is not there is an internal
        // error.
        RETURN_IF_ERROR(ReadApp(shell, package).status());
        // With --user it would also remove an app that came with the phone.
        ASSIGN_OR_RETURN(const adb::CommandResult result,
                         shell.Execute("pm uninstall " + adb::Quote(package)));
        if (absl::StrContains(result.out + result.err, "DELETE_FAILED")) {
          return Error(v1::REASON_PERMISSION_DENIED,
                       "the phone refused to uninstall ", package, ": ",
                       OneLine(result.out + result.err))
              .Remedy(
                  "An app that came with the phone, or that administers it, "
                  "cannot be removed.");
        }
        if (!SaysSuccess(result.out))
          return CommandFailed("uninstall " + package, result);
        v1::UninstallAppResponse response;
        response.set_summary(ReadApp(shell, package).ok()
                                 ? "removed the updates of " + package +
                                       ", which is still installed"
                                 : "uninstalled " + package);
        return response;
      });
}

absl::StatusOr<Plan<v1::ListAppsResponse>> PlanApps(
    const v1::ListAppsRequest& request) {
  ASSIGN_OR_RETURN(const Duration timeout,
                   CHECKED_DURATION("", request, timeout, kReadTimeout));
  return PlanShellCall<v1::ListAppsResponse>(
      Queue::kState, timeout,
      [all = request.include_system()](const Call&, const ShellSession& shell)
          -> absl::StatusOr<v1::ListAppsResponse> {
        ASSIGN_OR_RETURN(const int sdk, shell.Sdk());
        ASSIGN_OR_RETURN(const int user, CurrentUser(shell));
        const std::string options = absl::StrCat(
            sdk >= 28 ? " --show-versioncode" : "", " --user ", user);
        ASSIGN_OR_RETURN(const auto added,
                         ListPackages(shell, options + " -3"));
        ASSIGN_OR_RETURN(const auto listed,
                         all ? ListPackages(shell, options) : added);
        v1::ListAppsResponse response;
        for (const auto& [package, version] : listed) {
          v1::ListedApp& app = *response.add_apps();
          app.set_package(package);
          app.set_version_code(version);
          app.set_system(!added.contains(package));
        }
        return response;
      });
}

absl::StatusOr<Plan<v1::GetAppResponse>> PlanApps(
    const v1::GetAppRequest& request) {
  RETURN_IF_ERROR(CheckPackage(request.package(), "package"));
  ASSIGN_OR_RETURN(const Duration timeout,
                   CHECKED_DURATION("", request, timeout, kReadTimeout));
  return PlanShellCall<v1::GetAppResponse>(
      Queue::kState, timeout,
      [package = request.package()](const Call&, const ShellSession& shell)
          -> absl::StatusOr<v1::GetAppResponse> {
        ASSIGN_OR_RETURN(const InstalledApp app,
                         ReadAppWithSpecialAccess(shell, package));
        ASSIGN_OR_RETURN(const std::set<int> pids, ReadPids(shell, package));
        v1::GetAppResponse response;
        response.set_package(package);
        response.set_version_name(app.version_name);
        response.set_version_code(app.version_code);
        response.set_running(!pids.empty());
        for (const auto& [name, granted] : app.permissions) {
          v1::AppPermission& permission = *response.add_permissions();
          permission.set_name(name);
          permission.set_granted(granted);
        }
        return response;
      });
}

v1::TaskInfo DescribeTask(const v1::UninstallAppRequest& request) {
  return NewTask(v1::TASK_KIND_APP, "uninstall " + request.package());
}

}  // namespace uiwire::service
