#pragma once

#include "service/features/commands/commands.h"
#include "service/calls/call.h"

namespace uiwire {

// CommandService's requests, checked.
absl::StatusOr<Plan<v1::ExecResponse>> PlanCommand(
    const v1::ExecRequest& request, const ops::Policy& policy);
absl::StatusOr<Plan<v1::RunTemplateResponse>> PlanCommand(
    const v1::RunTemplateRequest& request, const ops::Policy& policy);
absl::StatusOr<Plan<v1::RunTestResponse>> PlanCommand(
    const v1::RunTestRequest& request, const ops::Policy& policy);

// The template that a request names.
std::string TemplateOf(const v1::RunTestRequest& request);

}  // namespace uiwire
