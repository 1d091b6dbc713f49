#pragma once

#include "service/calls/operation.h"
#include "service/drivers/device_shell.h"

namespace uiwire::service {

// One call's use of a device's shell, on streams of its own, so that captures
// and waits go on beside it. Its methods block. Threads: any.
struct ShellSession {
  const DeviceShell& device;
  Instant deadline;
  Gate gate;  // Must agree just before anything on the phone changes.

  // For a command that changes nothing.
  absl::StatusOr<adb::CommandResult> Query(absl::string_view command) const;
  // For one that does. OUTCOME_UNKNOWN if it is not acknowledged.
  absl::StatusOr<adb::CommandResult> Execute(absl::string_view command) const;
  // The API level, or 0 if the phone does not say.
  absl::StatusOr<int> Sdk() const;
};

// Runs `work` on this thread. Its session is interrupted at the deadline, and
// as soon as the call is stopped.
absl::Status WithShell(
    const Call& call, Instant deadline,
    const std::function<absl::Status(const ShellSession&)>& work);

// A whole call that is such work, in one of the device's queues.
template <typename T>
Plan<T> PlanShellCall(
    Queue queue, Duration timeout,
    std::function<absl::StatusOr<T>(const Call&, const ShellSession&)> work) {
  return [=](const Call& call, Done<T> done) {
    const Instant deadline = call.DeadlineAfter(timeout);
    const auto run = [=]() -> absl::StatusOr<T> {
      call.NoteRunning(0);
      absl::StatusOr<T> response;
      RETURN_IF_ERROR(WithShell(call, deadline, [&](const ShellSession& shell) {
        return (response = work(call, shell)).status();
      }));
      if constexpr (requires { response->serial(); })
        response->set_serial(call.device->serial());
      if constexpr (requires { response->task_id(); })
        response->set_task_id(call.context->id());
      return response;
    };
    RunInQueue<T>(call, queue, deadline, run, std::move(done));
  };
}

}  // namespace uiwire::service
