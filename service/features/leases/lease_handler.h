#pragma once

#include "service/calls/open_calls.h"
#include "service/devices/leases.h"
#include "service/storage/key_table.h"

namespace uiwire::service {

inline constexpr Duration kUsualLeaseTtl = 60s;

// Answers the calls about leases, and keeps the leases on disk.
// Ownership: borrows its arguments. Threads: any.
class LeaseHandler {
 public:
  using Acquired = Done<v1::AcquireLeaseResponse>;

  // `on_change` runs after a device or its holder may have changed.
  LeaseHandler(Registry& registry, Journal& journal, KeyTable& keys,
               bool require_key, std::function<void()> on_change)
      : registry_(registry),
        journal_(journal),
        keys_(keys),
        require_key_(require_key),
        table_(registry, std::move(on_change)) {}

  // Restores the leases, and starts following the registry.
  absl::Status Load();

  void Run(const v1::AcquireLeaseRequest& request, CallContextPtr caller,
           Acquired done);
  void Run(const v1::RenewLeaseRequest& request, CallContextPtr caller,
           Done<v1::RenewLeaseResponse> done);
  void Run(const v1::ReleaseLeaseRequest& request, CallContextPtr caller,
           Done<v1::ReleaseLeaseResponse> done);
  void Run(const v1::ListLeasesRequest& request, CallContextPtr caller,
           Done<v1::ListLeasesResponse> done);

  // For leases that `acquire` finds on other nodes: this checks the request,
  // and keeps the outcome under its key.
  using Acquirer = std::function<void(CallContextPtr, Acquired)>;
  void AcquireThrough(const v1::AcquireLeaseRequest& request,
                      CallContextPtr caller, Acquirer acquire, Acquired done);

  // Ends the calls that are waiting for devices, and refuses new ones.
  void Close() { acquiring_.Close(); }
  LeaseTable& table() { return table_; }
  const LeaseTable& table() const { return table_; }

 private:
  // Calls `start` if the request is valid, and new to any key that it has.
  // `run` is null without a key.
  using Starter =
      std::function<void(const LeaseRequest&, const CallContextPtr&,
                         const KeyTable::RunPtr& run, bool key_in_use)>;
  void Admit(const v1::AcquireLeaseRequest& request, CallContextPtr caller,
             const Acquired& done, const Starter& start);
  absl::Status CheckLeaseId(const std::string& id,
                            const CallContext& caller) const;
  void Acquire(LeaseRequest wanted, const CallContextPtr& context,
               LeaseTable::Done done);
  void Record(const absl::StatusOr<LeaseOutcome>& outcome,
              const KeyTable::RunPtr& run, const Acquired& done);

  Registry& registry_;
  Journal& journal_;
  KeyTable& keys_;
  const bool require_key_;
  OpenCalls acquiring_;
  LeaseTable table_;
};

}  // namespace uiwire::service
