#include "service/features/state/state_plan.h"

#include "service/base/validation.h"
#include "service/calls/shell_call.h"
#include "service/drivers/android/state/read_state.h"

namespace uiwire::service {

absl::StatusOr<Plan<v1::ReadStateResponse>> PlanReadState(
    const v1::ReadStateRequest& request) {
  std::set<int> sections(request.sections().begin(), request.sections().end());
  if (sections.contains(v1::STATE_SECTION_UNSPECIFIED))
    return InvalidField("sections", "holds STATE_SECTION_UNSPECIFIED");
  for (int section = v1::STATE_SECTION_BATTERY;
       request.sections().empty() && section <= v1::StateSection_MAX; ++section)
    sections.insert(section);
  ASSIGN_OR_RETURN(
      const Duration timeout,
      CHECKED_DURATION("", request, timeout, {10s, kOverZero, 120s}));
  return PlanShellCall<v1::ReadStateResponse>(
      Queue::kState, timeout,
      [sections](const Call& call, const ShellSession& shell)
          -> absl::StatusOr<v1::ReadStateResponse> {
        ASSIGN_OR_RETURN(v1::ReadStateResponse state,
                         ReadState(shell, sections));
        RETURN_IF_ERROR(call.context->stopped());
        return state;
      });
}

}  // namespace uiwire::service
