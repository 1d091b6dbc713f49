#pragma once

#include "service/calls/operation.h"
#include "service/drivers/device_session.h"

namespace uiwire::service {

// One call's use of a device's parts, such as its apps or its files.
struct Session {
  const Call& call;
  DeviceSession device;
  Instant deadline;
  Gate gate;  // Must agree just before anything on the device changes.

  // For work that waits in slices: fails once the call is stopped or out of
  // time.
  absl::Status CheckLive() const;
};

// Runs `work` on this thread. Its session is interrupted at the deadline, and
// as soon as the call is stopped.
absl::Status WithSession(
    const Call& call, Instant deadline,
    const std::function<absl::Status(const Session&)>& work);

// The same, for work(Part&, const Session&), which returns an absl::StatusOr.
template <typename Part, typename Work>
auto WithPart(const Call& call, Instant deadline, const Work& work) {
  std::invoke_result_t<Work, Part&, const Session&> result;
  const absl::Status outcome =
      WithSession(call, deadline, [&](const Session& session) -> absl::Status {
        ASSIGN_OR_RETURN(const auto part, session.device.Get<Part>());
        return (result = work(*part, session)).status();
      });
  return outcome.ok() ? result : outcome;
}

// A whole call that is such work, in one of the device's queues.
template <typename T, typename Part>
Plan<T> PlanWithPart(
    Queue queue, Duration timeout,
    std::function<absl::StatusOr<T>(Part&, const Session&)> work) {
  return [=](const Call& call, Done<T> done) {
    const Instant deadline = call.DeadlineAfter(timeout);
    const auto run = [=] {
      call.NoteRunning(0);
      return WithPart<Part>(call, deadline, work);
    };
    RunInQueue<T>(call, queue, deadline, run, std::move(done));
  };
}

}  // namespace uiwire::service
