#pragma once

#include <string>

#include "service/calls/call.h"

namespace uiwire::service {

absl::StatusOr<Plan<v1::BatchResponse>> PlanBatch(
    const v1::BatchRequest& request, const std::string& path);
v1::TaskInfo DescribeTask(const v1::BatchRequest& request);

}  // namespace uiwire::service
