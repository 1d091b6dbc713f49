#include "service/calls/shell_call.h"

#include <future>

namespace uiwire::service {

ShellCall::ShellCall(const Call& call, Instant deadline,
                     std::function<void(const absl::Status&)> on_stop)
    : call_(call), deadline_(deadline) {
  call.context->OnStop([interrupt = std::weak_ptr(interrupt_),
                        on_stop = std::move(on_stop)](const absl::Status& why) {
    if (const auto live = interrupt.lock()) live->Raise();
    if (on_stop) on_stop(why);
  });
}

absl::StatusOr<ShellSession> ShellCall::Connect() {
  ASSIGN_OR_RETURN(adb::Transport transport,
                   call_.device->worker().driver()->ShellAccess());
  transport.interrupt = interrupt_.get();
  return ShellSession{transport, deadline_, [this] { return Permit(); }};
}

absl::Status ShellCall::Permit() {
  if (call_.commit_key && !call_.context->input_sent()) {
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
  RETURN_IF_ERROR(call_.context->BeginInput());
  began_ = true;
  return absl::OkStatus();
}

absl::Status ShellCall::Explain(const absl::Status& failure) const {
  if (ReasonOf(failure) == v1::REASON_OUTCOME_UNKNOWN) return failure;
  RETURN_IF_ERROR(call_.context->stopped());
  if (Now() < deadline_) return failure;
  return Error(v1::REASON_TIMEOUT, "it had not finished at its timeout of ",
               FormatSeconds(deadline_ - call_.started))
      .Detail("unreadable", "true");
}

}  // namespace uiwire::service
