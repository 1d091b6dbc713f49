#pragma once

#include "service/calls/call.h"
#include "uiwire/v1/state.pb.h"

namespace uiwire::service {

absl::StatusOr<Plan<v1::ReadStateResponse>> PlanReadState(
    const v1::ReadStateRequest& request);

}  // namespace uiwire::service
