#include "service/features/state/state_plan.h"

#include "service/base/validation.h"
#include "service/calls/session.h"
#include "service/drivers/state_reader.h"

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
  return PlanWithPart<v1::ReadStateResponse, StateReader>(
      Queue::kState, timeout,
      [sections](StateReader& reader, const Session& session)
          -> absl::StatusOr<v1::ReadStateResponse> {
        ASSIGN_OR_RETURN(v1::ReadStateResponse state, reader.Read(sections));
        RETURN_IF_ERROR(session.call.context->stopped());
        return state;
      });
}

}  // namespace uiwire::service
