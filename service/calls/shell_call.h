#pragma once

#include <functional>
#include <memory>

#include "service/calls/operation.h"
#include "service/calls/shell_session.h"

namespace uiwire::service {

// Blocking work on a socket of its own, so that the device's waits go on beside
// it. The work ends by its deadline, and as soon as its call is stopped.
// Threads: one at a time.
class ShellCall {
 public:
  // `on_stop` wakes whatever else the work may be waiting on.
  ShellCall(const Call& call, Instant deadline,
            std::function<void(const absl::Status&)> on_stop = nullptr);

  template <typename T>
  absl::StatusOr<T> Run(
      const std::function<absl::StatusOr<T>(const ShellSession&)>& work) {
    ASSIGN_OR_RETURN(const ShellSession shell, Connect());
    absl::StatusOr<T> outcome = work(shell);
    if (began_) call_.device->worker().Invalidate();
    if (outcome.ok()) return outcome;
    return Explain(outcome.status());
  }

 private:
  absl::StatusOr<ShellSession> Connect();
  absl::Status Permit();
  // A socket that we interrupted knows only that it failed.
  absl::Status Explain(const absl::Status& failure) const;

  const Call& call_;
  const Instant deadline_;
  const std::shared_ptr<adb::Interrupt> interrupt_ =
      std::make_shared<adb::Interrupt>();
  bool began_ = false;
};

// Runs `work` as an ShellCall, on one of the device's own threads.
template <typename T>
Plan<T> PlanShellCall(
    DeviceContext::Queue queue, Duration timeout,
    std::function<absl::StatusOr<T>(const Call&, const ShellSession&)> work,
    std::function<void(const absl::Status&)> on_stop = nullptr) {
  return [=](const Call& call, Done<T> done) {
    const Instant deadline = call.DeadlineAfter(timeout);
    RunWhenFree<T>(
        call, deadline, call.device->shell_calls(),
        [&](auto job) { call.device->PoolFor(queue).Post(std::move(job)); },
        [=]() -> absl::StatusOr<T> {
          call.NoteRunning(0);
          ASSIGN_OR_RETURN(T response,
                           ShellCall(call, deadline, on_stop)
                               .Run<T>([&](const ShellSession& shell) {
                                 return work(call, shell);
                               }));
          if constexpr (requires { response.serial(); })
            response.set_serial(call.device->serial());
          if constexpr (requires { response.task_id(); })
            response.set_task_id(call.context->id());
          return response;
        },
        std::move(done));
  };
}

}  // namespace uiwire::service
