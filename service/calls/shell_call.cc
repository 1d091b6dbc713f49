#include "service/calls/shell_call.h"

#include "absl/strings/numbers.h"
#include "service/calls/input_gate.h"
#include "service/drivers/adb_error.h"

namespace uiwire::service {

absl::StatusOr<adb::CommandResult> ShellSession::Query(
    absl::string_view command) const {
  absl::StatusOr<adb::CommandResult> result = device.Run(command, deadline);
  return result.ok() ? result : FromAdb(result.status());
}

absl::StatusOr<adb::CommandResult> ShellSession::Execute(
    absl::string_view command) const {
  RETURN_IF_ERROR(gate());
  absl::StatusOr<adb::CommandResult> result = device.Run(command, deadline);
  return result.ok() ? result : FromAdbInput(result.status());
}

absl::StatusOr<int> ShellSession::Sdk() const {
  ASSIGN_OR_RETURN(const auto result, Query("getprop ro.build.version.sdk"));
  int sdk = 0;
  return absl::SimpleAtoi(result.out, &sdk) ? sdk : 0;
}

absl::Status WithShell(
    const Call& call, Instant deadline,
    const std::function<absl::Status(const ShellSession&)>& work) {
  Worker& worker = call.device->worker();
  ASSIGN_OR_RETURN(const std::shared_ptr<DeviceShell> shell,
                   worker.connection()->OpenShell());
  const StopHandle on_stop =
      call.context->OnStop([shell](const auto&) { shell->Interrupt(); });
  InputGate gate(call, deadline);
  absl::Status outcome =
      work({*shell, Now() + (deadline - call.Now()), [&] {
              RETURN_IF_ERROR(InputGate::Prepare(call, deadline));
              return gate.Pass();
            }});
  if (gate.Close() == InputGate::Outcome::kSent) worker.Invalidate();
  if (outcome.ok() || ReasonOf(outcome) == v1::REASON_OUTCOME_UNKNOWN)
    return outcome;
  // A stream that we interrupted knows only that it failed.
  RETURN_IF_ERROR(call.context->stopped());
  if (call.Now() < deadline) return outcome;
  return Error(v1::REASON_TIMEOUT, "it had not finished at its timeout of ",
               FormatSeconds(deadline - call.started))
      .Because(Cause::kUnreadable);
}

}  // namespace uiwire::service
