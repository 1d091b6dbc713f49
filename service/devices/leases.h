#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "service/base/mutex.h"
#include "service/base/timer.h"
#include "service/devices/registry.h"

namespace uiwire::service {

// A lease with what is needed to renew it.
struct HeldLease {
  v1::Lease lease;
  Duration ttl{};
};

struct LeaseRequest {
  IdentityPtr identity = Anyone();
  v1::DeviceFilter filter;
  size_t count = 1;
  Duration ttl{};
  std::string owner;
  Instant give_up_at;
  bool only_count = false;  // It takes nothing, and does not fail for too few.
};

struct LeaseOutcome {
  std::vector<HeldLease> leases;
  size_t matching = 0;  // Devices that fit the filter.
  size_t free = 0;      // Those of them that were free.
};

// The error for too few devices. Its details have the last two numbers.
absl::Status Shortage(size_t wanted, size_t matching, size_t free);

// Who holds which device, and who is waiting. It keeps nothing on disk.
// Ownership: borrows the registry. Threads: any. Callbacks run with no lock
// held.
class LeaseTable {
 public:
  using Done = std::function<void(absl::StatusOr<LeaseOutcome>)>;

  // `on_change` runs after a device gains, keeps or loses a holder.
  LeaseTable(Registry& registry, std::function<void()> on_change)
      : registry_(registry), on_change_(std::move(on_change)) {}

  // Puts back a lease from before a restart.
  void Restore(const HeldLease& held);

  // Grants all or none, now or in its turn. Returns a number for Withdraw().
  uint64_t Acquire(LeaseRequest wanted, Done done);
  // Ends a request that is still waiting, with `why`.
  void Withdraw(uint64_t number, const absl::Status& why);

  // With no `ttl`, uses the lease's last.
  absl::StatusOr<HeldLease> Renew(const std::string& id,
                                  std::optional<Duration> ttl);
  // Returns whether it was in force.
  bool Release(const std::string& id);

  // FORBIDDEN if the lease is of a device that `identity` may not use.
  absl::Status CheckAccess(const std::string& id,
                           const Identity& identity) const;

  // The qualified name of the lease's device, or LEASE_EXPIRED.
  absl::StatusOr<std::string> DeviceOf(const std::string& id) const;
  // How many leases the device has been given.
  uint64_t Grants(const Device& device) const;
  // Whether a caller with this lease, or with none, may send input now. One
  // with none has lost its turn if Grants() has moved on from `grants`.
  absl::Status CheckInput(const Device& device, const std::string& id,
                          uint64_t grants) const;

  // Without their ids, by qualified name.
  std::map<std::string, v1::Lease> Holders() const;

  // Looks again at expiries and waiting requests. Call when devices change.
  void Reevaluate();

 private:
  struct Entry : HeldLease {
    Instant expires;
  };
  struct Waiter : LeaseRequest {
    uint64_t number;
    Done done;
  };

  const Entry* Find(const std::string& id) const REQUIRES_LOCK(mutex_);
  void Extend(Entry& entry, Duration ttl);
  std::vector<HeldLease> Grant(
      const LeaseRequest& wanted,
      const std::vector<const Registry::Online*>& devices)
      REQUIRES_LOCK(mutex_);
  void SetAlarm() REQUIRES_LOCK(mutex_);

  Registry& registry_;
  const Clock& clock_ = registry_.clock();
  const std::function<void()> on_change_;
  mutable Mutex mutex_;
  std::map<std::string, Entry> by_device_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, std::string> device_by_id_
      ABSL_GUARDED_BY(mutex_);
  std::list<Waiter> waiters_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<const Device*, uint64_t> grants_ ABSL_GUARDED_BY(mutex_);
  uint64_t last_number_ ABSL_GUARDED_BY(mutex_) = 0;
  Timer::Handle alarm_ ABSL_GUARDED_BY(mutex_);
  Timer timer_{clock_};
};

}  // namespace uiwire::service
