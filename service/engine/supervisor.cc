#include "service/engine/supervisor.h"

#include "service/calls/input_gate.h"
#include "service/features/logs/crash_monitor.h"
#include "service/storage/tables.h"

namespace uiwire::service {

absl::Status Supervisor::BeforeFirstInput(const Call& call, Instant deadline) {
  if (key_ == nullptr) return absl::OkStatus();
  const PhoneRow phone = {device_->qualified_name, device_->serial,
                          device_->record->hardware_id.Get()};
  return AwaitWritten(
      call, deadline, "nothing was sent, since ", [&](auto written) {
        services_.keys.Commit(
            key_, SavePhone(phone, call.runtime->clock.WallNow()), written);
      });
}

absl::Status Supervisor::BeforeSettingChange(
    const Call& call, const std::function<absl::StatusOr<Setting>()>& undo) {
  if (lease_id_.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Setting before, undo());
  return services_.restorer.Remember(call, before);
}

void Supervisor::NearDeadline(const Call& call) { LookForCrashes(call); }

void Supervisor::AfterStep(const Call& call, int step) {
  if (call.evidence == v1::EVIDENCE_EVERY_STEP)
    services_.evidence.CollectAndWait(call, step);
}

}  // namespace uiwire::service
