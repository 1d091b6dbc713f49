#pragma once

#include <memory>

#include "service/base/feed.h"
#include "service/calls/call.h"
#include "uiwire/v1/device.pb.h"

namespace uiwire::service {

// FORBIDDEN unless the caller may read devices' logs.
absl::Status RequireLogsGrant(const Identity& identity);

// The oldest line that may be served, by the phone's clock, which now says
// `phone_time`. An older one may hold a secret that the service no longer
// knows.
int64_t OldestSafeLine(const Call& call, int64_t phone_time);

absl::StatusOr<Plan<v1::WatchLogsResponse>> PlanWatchLogs(
    const v1::WatchLogsRequest& request,
    std::shared_ptr<Feed<v1::WatchLogsResponse>> feed);

}  // namespace uiwire::service
