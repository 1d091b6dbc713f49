#pragma once

#include <functional>
#include <memory>

#include "service/calls/shell_session.h"
#include "service/calls/operation.h"

namespace uiwire {

// Blocking work on a socket of its own, so that the device's waits go on beside
// it. The work ends by its deadline, and as soon as its task is stopped.
// Threads: one at a time.
class Errand {
 public:
  // `on_stop` wakes whatever else the work may be waiting on.
  Errand(const Call& call, Instant deadline,
         std::function<void(const absl::Status&)> on_stop = nullptr);

  template <typename T>
  absl::StatusOr<T> Run(
      const std::function<absl::StatusOr<T>(const ops::Link&)>& work) {
    ASSIGN_OR_RETURN(const ops::Link link, Connect());
    absl::StatusOr<T> outcome = work(link);
    if (began_) call_.lane->worker().Invalidate();
    if (outcome.ok()) return outcome;
    return Explain(outcome.status());
  }

 private:
  absl::StatusOr<ops::Link> Connect();
  absl::Status Permit();
  // A socket that we interrupted knows only that it failed.
  absl::Status Explain(const absl::Status& failure) const;

  const Call& call_;
  const Instant deadline_;
  const std::shared_ptr<adb::Interrupt> interrupt_ =
      std::make_shared<adb::Interrupt>();
  bool began_ = false;
};

// Runs `work` as an Errand, on one of the device's own threads.
template <typename T>
Plan<T> PlanErrand(
    Lane::Chore chore, Duration timeout,
    std::function<absl::StatusOr<T>(const Call&, const ops::Link&)> work,
    std::function<void(const absl::Status&)> on_stop = nullptr) {
  return [=](const Call& call, Done<T> done) {
    const Instant deadline = call.DeadlineAfter(timeout);
    RunWhenFree<T>(
        call, deadline, call.lane->errands(),
        [&](auto job) { call.lane->PoolFor(chore).Post(std::move(job)); },
        [=]() -> absl::StatusOr<T> {
          call.NoteRunning(0);
          ASSIGN_OR_RETURN(T response, Errand(call, deadline, on_stop)
                                           .Run<T>([&](const ops::Link& link) {
                                             return work(call, link);
                                           }));
          if constexpr (requires { response.serial(); })
            response.set_serial(call.lane->serial());
          if constexpr (requires { response.task_id(); })
            response.set_task_id(call.task->id());
          return response;
        },
        std::move(done));
  };
}

}  // namespace uiwire
