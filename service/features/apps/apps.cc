#include "service/features/apps/apps.h"

#include "service/base/validation.h"
#include "service/calls/session.h"
#include "service/drivers/apps.h"

namespace uiwire::service {

absl::StatusOr<Plan<v1::UninstallAppResponse>> PlanApps(
    const v1::UninstallAppRequest& request) {
  RETURN_IF_ERROR(CheckPackage(request.package(), "package"));
  ASSIGN_OR_RETURN(
      const Duration timeout,
      CHECKED_DURATION("", request, timeout, {60s, kOverZero, 10min}));
  return PlanWithPart<v1::UninstallAppResponse, Apps>(
      Queue::kCommands, timeout,
      [package = request.package()](Apps& apps, const Session& session)
          -> absl::StatusOr<v1::UninstallAppResponse> {
        ASSIGN_OR_RETURN(const Outcome outcome,
                         apps.Uninstall(package, session.gate));
        return outcome.AddTo(v1::UninstallAppResponse());
      });
}

absl::StatusOr<Plan<v1::ListAppsResponse>> PlanApps(
    const v1::ListAppsRequest& request) {
  ASSIGN_OR_RETURN(const Duration timeout,
                   CHECKED_DURATION("", request, timeout, kReadTimeout));
  return PlanWithPart<v1::ListAppsResponse, Apps>(
      Queue::kState, timeout,
      [all = request.include_system()](Apps& apps, const Session&) {
        return apps.List(all);
      });
}

absl::StatusOr<Plan<v1::GetAppResponse>> PlanApps(
    const v1::GetAppRequest& request) {
  RETURN_IF_ERROR(CheckPackage(request.package(), "package"));
  ASSIGN_OR_RETURN(const Duration timeout,
                   CHECKED_DURATION("", request, timeout, kReadTimeout));
  return PlanWithPart<v1::GetAppResponse, Apps>(
      Queue::kState, timeout,
      [package = request.package()](Apps& apps, const Session&) {
        return apps.Describe(package);
      });
}

v1::TaskInfo DescribeTask(const v1::UninstallAppRequest& request) {
  return NewTask(v1::TASK_KIND_APP, "uninstall " + request.package());
}

}  // namespace uiwire::service
