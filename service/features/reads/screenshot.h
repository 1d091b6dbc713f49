#pragma once

#include <string>

#include "service/calls/call.h"

namespace uiwire::service {

absl::StatusOr<Plan<v1::ScreenshotResponse>> PlanScreenshot(
    const v1::ScreenshotRequest& request, const std::string& path);

}  // namespace uiwire::service
