#include "service/calls/session.h"

#include "service/calls/input_gate.h"

namespace uiwire::service {

absl::Status Session::CheckLive() const {
  RETURN_IF_ERROR(call.context->stopped());
  if (call.Now() < deadline) return absl::OkStatus();
  return Error(v1::REASON_TIMEOUT, "it had not finished at its timeout of ",
               FormatSeconds(deadline - call.started))
      .Because(Cause::kUnreadable);
}

absl::Status WithSession(
    const Call& call, Instant deadline,
    const std::function<absl::Status(const Session&)>& work) {
  Worker& worker = call.device->worker();
  InputGate gate(call, deadline);
  const Session session = {
      call, worker.connection()->OpenSession(deadline - call.Now()), deadline,
      [&] {
        RETURN_IF_ERROR(InputGate::Prepare(call, deadline));
        return gate.Pass();
      }};
  const std::function<void()>& interrupt = session.device.interrupt;
  const StopHandle on_stop =
      call.context->OnStop([interrupt](const auto&) { interrupt(); });
  // A little late, since a part that notices the deadline itself can say more.
  const Timer::Handle alarm =
      call.runtime->timer.At(deadline + 100ms, interrupt);
  absl::Status outcome = work(session);
  call.runtime->timer.Cancel(alarm);
  if (gate.Close() == InputGate::Outcome::kSent) worker.Invalidate();
  if (outcome.ok() || ReasonOf(outcome) == v1::REASON_OUTCOME_UNKNOWN)
    return outcome;
  // A stream that we interrupted knows only that it failed.
  RETURN_IF_ERROR(session.CheckLive());
  return outcome;
}

}  // namespace uiwire::service
