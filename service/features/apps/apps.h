#pragma once

#include "service/calls/call.h"
#include "uiwire/v1/app.pb.h"

namespace uiwire::service {

absl::StatusOr<Plan<v1::UninstallAppResponse>> PlanApps(
    const v1::UninstallAppRequest& request);
absl::StatusOr<Plan<v1::ListAppsResponse>> PlanApps(
    const v1::ListAppsRequest& request);
absl::StatusOr<Plan<v1::GetAppResponse>> PlanApps(
    const v1::GetAppRequest& request);

v1::TaskInfo DescribeTask(const v1::UninstallAppRequest& request);

}  // namespace uiwire::service
