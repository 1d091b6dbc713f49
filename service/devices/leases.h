#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "service/base/call_context.h"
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
  size_t faulty = 0;    // Those of the free that have a fault.
};

// The error for too few devices. Its details have the last two numbers.
absl::Status Shortage(size_t wanted, size_t matching, size_t free);

// In a farm, the leases that other nodes gave on phones that have since moved
// here. They have no ids. Both are called with the table's lock held.
struct ForeignLeases {
  std::function<std::optional<v1::Lease>(const std::string& hardware_id)>
      on_phone;
  std::function<std::optional<v1::Lease>(const std::string& lease_id)> by_id;
};

// What a lease or an operator's mark is attached to: the phone itself if it has
// a hardware id, and otherwise the place where it is plugged in.
inline std::string DeviceKey(const std::string& qualified_name,
                             const std::string& hardware_id) {
  return hardware_id.empty() ? qualified_name : "hardware " + hardware_id;
}
inline std::string DeviceKey(const v1::Lease& lease) {
  return DeviceKey(lease.qualified_name(), lease.hardware_id());
}

// Who holds which device, who is waiting, and which devices are out of service.
// It keeps nothing on disk.
// Ownership: borrows the registry. Threads: any. Callbacks run with no lock
// held.
class LeaseTable {
 public:
  using Done = std::function<void(absl::StatusOr<LeaseOutcome>)>;

  // `on_change` runs after a device gains, keeps or loses a holder.
  LeaseTable(Registry& registry, std::function<void()> on_change)
      : registry_(registry), on_change_(std::move(on_change)) {}

  // Puts back a lease from before a restart. Returns false if it has lapsed.
  bool Restore(const HeldLease& held);
  void SetForeignLeases(ForeignLeases foreign);
  // With no `note`, it is back in service.
  void SetOutOfService(const std::string& device_key,
                       std::optional<std::string> note);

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

  // A lease of this node's or a foreign one, as it was given, or LEASE_EXPIRED.
  absl::StatusOr<v1::Lease> Get(const std::string& id) const;
  // Whether a caller with this lease, or with none, may send input now. One
  // with none has lost its turn if the device's count of leases has moved on
  // from `leases_granted`.
  absl::Status CheckInput(const Device& device, const std::string& id,
                          uint64_t leases_granted) const;
  // Stops `call` with LEASE_EXPIRED when the lease ends.
  void StopWithLease(const std::string& id, const CallContextPtr& call);
  // This node's leases, with their ids, as they were given.
  std::vector<v1::Lease> Leases() const;
  // Without its id. It may be foreign.
  // For a reader with no lease.
  absl::Status CheckRead(const Device& device, const Identity& reader) const;
  std::optional<v1::Lease> Holder(const Device& device) const {
    const MutexLock lock(mutex_);
    return HolderOf(device.qualified_name, device.record->hardware_id.Get());
  }
  // Fills in its holder, and whether it is out of service.
  void Describe(v1::DeviceInfo& device) const;

  // Looks again at expiries and waiting requests. Call when devices change.
  void Reevaluate();

 private:
  struct Entry : HeldLease {
    Instant expires;
  };
  struct Waiter : LeaseRequest {
    uint64_t number;
    Done done;
    bool is_overdue = false;
  };

  const Entry* Find(const std::string& id) const REQUIRES_LOCK(mutex_);
  // The devices that a waiter could use.
  struct Candidates {
    size_t matching = 0;
    std::vector<DevicePtr> free;  // The healthy ones first.
    size_t faulty = 0;
    bool incomplete = false;  // Some device has yet to say what it is.
  };
  using Deferred = std::vector<std::function<void()>>;

  std::optional<v1::Lease> Lookup(const std::string& id) const
      REQUIRES_LOCK(mutex_);
  // Without its id.
  std::optional<v1::Lease> HolderOf(const std::string& qualified_name,
                                    const std::string& hardware_id) const
      REQUIRES_LOCK(mutex_);
  const std::string* OutOfServiceNote(const std::string& qualified_name,
                                      const std::string& hardware_id) const
      REQUIRES_LOCK(mutex_);
  Candidates FindCandidates(const LeaseRequest& wanted,
                            const std::vector<Registry::Online>& online,
                            const absl::flat_hash_set<std::string>& promised,
                            Deferred& afterwards) REQUIRES_LOCK(mutex_);
  void Extend(Entry& entry, Duration ttl);
  std::vector<HeldLease> Grant(const LeaseRequest& wanted,
                               const std::vector<DevicePtr>& devices)
      REQUIRES_LOCK(mutex_);
  void SetAlarm() REQUIRES_LOCK(mutex_);

  Registry& registry_;
  const Clock& clock_ = registry_.clock();
  const std::function<void()> on_change_;
  mutable Mutex mutex_;
  // These three use DeviceKey().
  std::map<std::string, Entry> by_device_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, std::string> device_by_id_
      ABSL_GUARDED_BY(mutex_);
  std::map<std::string, std::string> out_of_service_ ABSL_GUARDED_BY(mutex_);
  std::list<Waiter> waiters_ ABSL_GUARDED_BY(mutex_);
  ForeignLeases foreign_ ABSL_GUARDED_BY(mutex_);
  std::list<std::pair<std::string, std::weak_ptr<CallContext>>> dependents_
      ABSL_GUARDED_BY(mutex_);
  uint64_t last_number_ ABSL_GUARDED_BY(mutex_) = 0;
  Timer::Handle alarm_ ABSL_GUARDED_BY(mutex_);
  Timer timer_{clock_};
};

}  // namespace uiwire::service
