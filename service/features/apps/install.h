#pragma once

#include <filesystem>
#include <memory>
#include "service/base/feed.h"
#include "service/base/quota.h"
#include "service/calls/call.h"
#include "uiwire/v1/app.pb.h"

namespace uiwire::service {

// Where APKs wait on this host. A zip's index is at its end, so one must be
// whole before it can be checked.
struct UploadSpace {
  std::filesystem::path folder;
  Quota bytes;
};

// It borrows `space`.
absl::StatusOr<Plan<v1::InstallAppResponse>> PlanInstall(
    const v1::InstallAppRequest& first,
    std::shared_ptr<Feed<v1::InstallAppRequest>> rest, UploadSpace& space);
v1::TaskInfo DescribeTask(const v1::InstallAppRequest& request);

}  // namespace uiwire::service
