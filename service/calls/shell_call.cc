#include "service/calls/shell_call.h"

#include <future>

namespace uiwire {

Errand::Errand(const Call& call, Instant deadline,
               std::function<void(const absl::Status&)> on_stop)
    : call_(call), deadline_(deadline) {
  call.task->OnStop([interrupt = std::weak_ptr(interrupt_),
                     on_stop = std::move(on_stop)](const absl::Status& why) {
    if (const auto live = interrupt.lock()) live->Raise();
    if (on_stop) on_stop(why);
  });
}

absl::StatusOr<ops::Link> Errand::Connect() {
  ASSIGN_OR_RETURN(adb::Transport transport,
                   call_.lane->worker().driver()->ShellAccess());
  transport.interrupt = interrupt_.get();
  return ops::Link{transport, deadline_, [this] { return Permit(); }};
}

absl::Status Errand::Permit() {
  if (call_.commit_key && !call_.task->input_sent()) {
    const auto committed = std::make_shared<std::promise<absl::Status>>();
    std::future<absl::Status> written = committed->get_future();
    call_.commit_key([committed](const absl::Status& status) {
      committed->set_value(status);
    });
    if (written.wait_until(deadline_) == std::future_status::ready) {
      if (const absl::Status status = written.get(); !status.ok())
        return Error(status).Prefix("nothing was sent, since ");
    }
  }
  if (Now() >= deadline_) return Error(v1::REASON_TIMEOUT, "nothing was sent");
  RETURN_IF_ERROR(call_.check_lease());
  RETURN_IF_ERROR(call_.task->BeginInput());
  began_ = true;
  return absl::OkStatus();
}

absl::Status Errand::Explain(const absl::Status& failure) const {
  if (ReasonOf(failure) == v1::REASON_OUTCOME_UNKNOWN) return failure;
  RETURN_IF_ERROR(call_.task->stopped());
  if (Now() < deadline_) return failure;
  return Error(v1::REASON_TIMEOUT, "it had not finished at its timeout of ",
               FormatSeconds(deadline_ - call_.started))
      .Detail("unreadable", "true");
}

}  // namespace uiwire
