#include "service/features/commands/command_plans.h"

#include "absl/cleanup/cleanup.h"
#include "service/base/validation.h"
#include "service/calls/session.h"
#include "service/features/files/phone_files.h"

namespace uiwire::service {
namespace {

using FindFolder = std::function<absl::StatusOr<std::string>(const Session&)>;

template <typename Response, typename Request>
absl::StatusOr<Plan<Response>> PlanRun(const Request& request,
                                       const std::string& command,
                                       Duration timeout,
                                       FindFolder find_folder) {
  ASSIGN_OR_RETURN(const int max_output,
                   CHECKED_NUMBER("", request, max_output_bytes, 64 << 10,
                                  1 << 10, 1 << 20));
  return PlanWithPart<Response, Commands>(
      Queue::kCommands, timeout,
      [=](Commands& commands,
          const Session& session) -> absl::StatusOr<Response> {
        const Call& call = session.call;
        ASSIGN_OR_RETURN(const std::string folder, find_folder(session));
        const bool needs_automation =
            std::is_same_v<Request, v1::RunTestRequest> ||
            commands.NeedsAutomation(command);
        Worker& worker = call.device->worker();
        const absl::Cleanup resume = [&] {
          if (needs_automation) worker.Resume();
        };
        if (needs_automation) {
          const std::future<void> stopped = worker.Suspend();
          while (stopped.wait_for(20ms) != std::future_status::ready)
            RETURN_IF_ERROR(session.CheckLive());
        }
        // Two streams, in which a byte that is not UTF-8 becomes three.
        const size_t fitting = std::max<size_t>(call.max_reply_bytes / 7, 2);
        v1::StepResult step;
        const absl::Status ran = commands.Run(
            {command, folder, std::min<size_t>(max_output, fitting)},
            session.gate, *step.mutable_command());
        step.set_number(1);
        step.set_summary(
            ran.ok()
                ? absl::StrCat(
                      "exited with ", step.command().exit_code(), " after ",
                      FormatSeconds(FromProto(step.command().elapsed())))
                : "did not finish");
        call.NoteResult(step);
        RETURN_IF_ERROR(ran);
        Response response;
        response.set_summary(step.summary());
        *response.mutable_result() = std::move(*step.mutable_command());
        return response;
      });
}

template <typename Response, typename Request>
absl::StatusOr<Plan<Response>> PlanPreset(const Request& request,
                                          const CommandPolicy& policy,
                                          const std::string& id,
                                          Duration usual_timeout) {
  ASSIGN_OR_RETURN(const v1::CommandTemplate preset, policy.Template(id));
  ASSIGN_OR_RETURN(const Duration asked,
                   CHECKED_DURATION("", request, timeout,
                                    {usual_timeout, kOverZero, 24 * 60min}));
  return PlanRun<Response>(
      request, preset.command(), std::min(asked, FromProto(preset.timeout())),
      [folder = preset.working_directory()](const Session&) { return folder; });
}

}  // namespace

absl::StatusOr<Plan<v1::ExecResponse>> PlanCommand(
    const v1::ExecRequest& request, const CommandPolicy& policy) {
  if (!policy.allow_shell) {
    return Error(v1::REASON_FORBIDDEN,
                 "Exec is off, since the service has no --allow_shell")
        .Remedy("Run a template, or start uiwired with --allow_shell.");
  }
  RETURN_IF_ERROR(CheckCommand(request.command(), "command"));
  ASSIGN_OR_RETURN(
      const Duration timeout,
      CHECKED_DURATION("", request, timeout, {60s, kOverZero, 60min}));
  const Roots allowed = policy.WorkingFolders();
  ASSIGN_OR_RETURN(const RootedPath place,
                   allowed.Locate(request.working_directory().empty()
                                      ? allowed.folders()[0]
                                      : request.working_directory(),
                                  "working_directory"));
  return PlanRun<v1::ExecResponse>(
      request, request.command(), timeout,
      [allowed, place](const Session& session) -> absl::StatusOr<std::string> {
        ASSIGN_OR_RETURN(const auto files, session.device.Get<Files>());
        ASSIGN_OR_RETURN(const PhonePath folder,
                         PhoneFiles(*files, allowed).Find(place));
        RETURN_IF_ERROR(folder.RequireFolder());
        return folder.path;
      });
}

absl::StatusOr<Plan<v1::RunTemplateResponse>> PlanCommand(
    const v1::RunTemplateRequest& request, const CommandPolicy& policy) {
  return PlanPreset<v1::RunTemplateResponse>(
      request, policy, request.template_id(), Duration::max());
}

std::string TemplateOf(const v1::RunTestRequest& request) {
  return request.template_id().empty() ? "test" : request.template_id();
}

absl::StatusOr<Plan<v1::RunTestResponse>> PlanCommand(
    const v1::RunTestRequest& request, const CommandPolicy& policy) {
  return PlanPreset<v1::RunTestResponse>(request, policy, TemplateOf(request),
                                         5min);
}

}  // namespace uiwire::service
