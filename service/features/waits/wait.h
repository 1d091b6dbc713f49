#pragma once

#include <string>

#include "service/calls/call.h"

namespace uiwire::service {

// Progress goes to the call's context. A TIMEOUT has `last_match_count` in its
// details if any capture was read, and `unreadable` if the last proves nothing.
absl::StatusOr<Plan<v1::WaitResult>> PlanWait(const v1::WaitForRequest& request,
                                              const std::string& path);
v1::TaskInfo DescribeTask(const v1::WaitForRequest& request);

}  // namespace uiwire::service
