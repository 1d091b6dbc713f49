#pragma once

#include "service/calls/call.h"
#include "service/devices/leases.h"
#include "service/features/evidence/evidence.h"
#include "service/features/leases/setting_restorer.h"
#include "service/storage/key_table.h"

namespace uiwire::service {

// The observer of one call on a device. It tells the leases, the key, the
// restorer, the crash monitor and the evidence what concerns each. Ownership:
// borrows the services. Threads: any.
class Supervisor final : public CallObserver {
 public:
  struct Services {
    const LeaseTable& leases;
    KeyTable& keys;
    SettingRestorer& restorer;
    EvidenceCollector& evidence;
  };

  // `key` is null for a call that has none.
  Supervisor(const Services& services, DevicePtr device, std::string lease_id,
             KeyTable::RunPtr key)
      : services_(services),
        device_(std::move(device)),
        lease_id_(std::move(lease_id)),
        key_(std::move(key)) {}

  absl::Status BeforeFirstInput(const Call& call, Instant deadline) override;
  absl::Status MayChange() override {
    return services_.leases.CheckInput(*device_, lease_id_, leases_granted_);
  }
  absl::Status BeforeSettingChange(
      const Call& call,
      const std::function<absl::StatusOr<Setting>()>& undo) override;
  void NearDeadline(const Call& call) override;
  void AfterStep(const Call& call, int step) override;

 private:
  const Services services_;
  const DevicePtr device_;
  const std::string lease_id_;
  const KeyTable::RunPtr key_;
  const uint64_t leases_granted_ = device_->record->leases_granted;
};

}  // namespace uiwire::service
