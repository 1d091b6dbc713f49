// Dump, Find and Map: answers from one fresh capture.
//
// In every Plan function, `path` is where the request stands in its batch, such
// as "steps[2].find.", and is empty for a lone call.
#pragma once

#include <string>

#include "service/calls/call.h"

namespace uiwire::service {

absl::StatusOr<Plan<v1::DumpResponse>> PlanDump(const v1::DumpRequest& request,
                                                const std::string& path);

absl::StatusOr<Plan<v1::FindResponse>> PlanFind(const v1::FindRequest& request,
                                                const std::string& path);

absl::StatusOr<Plan<v1::MapResponse>> PlanMap(const v1::MapRequest& request,
                                              const std::string& path);

}  // namespace uiwire::service
