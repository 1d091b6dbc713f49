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

// The id of the template that it runs.
std::string TemplateOf(const v1::RunTestRequest& request);

inline v1::TaskInfo DescribeTask(const v1::ExecRequest& request) {
  return NewTask(v1::TASK_KIND_COMMAND, request.command());
}
inline v1::TaskInfo DescribeTask(const v1::RunTemplateRequest& request) {
  return NewTask(v1::TASK_KIND_COMMAND, "template " + request.template_id());
}
inline v1::TaskInfo DescribeTask(const v1::RunTestRequest& request) {
  return NewTask(v1::TASK_KIND_COMMAND, "template " + TemplateOf(request));
}

struct TemplateHandler {
  void Run(const v1::ListTemplatesRequest&, const CallContextPtr&,
           const Done<v1::ListTemplatesResponse>& done) const {
    done(policy.Templates());
  }
  const CommandPolicy& policy;
};

}  // namespace uiwire::service
