#pragma once

#include "service/calls/call.h"
#include "service/features/commands/commands.h"

namespace uiwire::service {

// CommandService's requests, checked.
absl::StatusOr<Plan<v1::ExecResponse>> PlanCommand(
    const v1::ExecRequest& request, const CommandPolicy& policy);
absl::StatusOr<Plan<v1::RunTemplateResponse>> PlanCommand(
    const v1::RunTemplateRequest& request, const CommandPolicy& policy);
absl::StatusOr<Plan<v1::RunTestResponse>> PlanCommand(
    const v1::RunTestRequest& request, const CommandPolicy& policy);

// The template that a request names.
std::string TemplateOf(const v1::RunTestRequest& request);

}  // namespace uiwire::service
