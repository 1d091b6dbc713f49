#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "service/base/feed.h"
#include "service/devices/leases.h"
#include "service/storage/key_table.h"

namespace uiwire::service {

inline constexpr Duration kUsualLeaseTtl = 60s;

using DeviceFeed = Feed<v1::WatchDevicesResponse>;

// DeviceService without gRPC, on the terms of Engine. It keeps the leases on
// disk. Ownership: borrows its arguments. Threads: any.
class LeaseHandler {
 public:
  LeaseHandler(Registry& registry, Journal& journal, KeyTable& keys,
               bool require_key);

  // Restores the leases, and starts following the registry.
  absl::Status Load();

  void Run(const v1::ListDevicesRequest& request, CallContextPtr caller,
           Done<v1::ListDevicesResponse> done);
  void Run(const v1::GetDeviceRequest& request, CallContextPtr caller,
           Done<v1::GetDeviceResponse> done);
  void Run(const v1::AcquireLeaseRequest& request, CallContextPtr caller,
           Done<v1::AcquireLeaseResponse> done);
  // For leases that `acquire` finds elsewhere: this checks the request, and
  // keeps the outcome under its key.
  using Acquirer =
      std::function<void(CallContextPtr, Done<v1::AcquireLeaseResponse>)>;
  void AcquireThrough(const v1::AcquireLeaseRequest& request,
                      CallContextPtr caller, Acquirer acquire,
                      Done<v1::AcquireLeaseResponse> done);
  void Run(const v1::RenewLeaseRequest& request, CallContextPtr caller,
           Done<v1::RenewLeaseResponse> done);
  void Run(const v1::ReleaseLeaseRequest& request, CallContextPtr caller,
           Done<v1::ReleaseLeaseResponse> done);
  void Run(const v1::ListLeasesRequest& request, CallContextPtr caller,
           Done<v1::ListLeasesResponse> done);
  void Watch(const v1::WatchDevicesRequest& request,
             const CallContextPtr& caller, std::shared_ptr<DeviceFeed> feed);

  // Ends the watches and the waiting acquisitions, and refuses new ones.
  void Close(const absl::Status& why);

  absl::StatusOr<v1::ListDevicesResponse> List(
      const Identity& viewer = *Anyone()) const;
  const LeaseTable& leases() const { return leases_; }

 private:
  // Calls `start` for a request that is valid, and new to its key if it has
  // one.
  using Starter =
      std::function<void(const LeaseTable::LeaseRequest&, const CallContextPtr&,
                         const KeyTable::RunPtr&, bool key_in_use)>;
  void Admit(const v1::AcquireLeaseRequest& request, CallContextPtr caller,
             const Done<v1::AcquireLeaseResponse>& done, const Starter& start);
  absl::Status CheckLeaseId(const std::string& id,
                            const CallContext& caller) const;

  // `run` is null without a key.
  void Acquire(LeaseTable::LeaseRequest wanted, const CallContextPtr& context,
               const KeyTable::RunPtr& run,
               Done<v1::AcquireLeaseResponse> done);
  void Record(const absl::StatusOr<std::vector<HeldLease>>& granted,
              const KeyTable::RunPtr& run,
              const Done<v1::AcquireLeaseResponse>& done);
  // Tells the watches what differs from when they were last told.
  void PublishChanges();
  void PublishChangesLocked();

  Registry& registry_;
  Journal& journal_;
  KeyTable& keys_;
  const bool require_key_;
  std::mutex mutex_;
  std::vector<std::pair<IdentityPtr, std::shared_ptr<DeviceFeed>>> watches_;
  std::map<std::string, v1::DeviceInfo> published_;
  absl::flat_hash_set<CallContextPtr> acquiring_;
  absl::Status closed_;
  LeaseTable leases_{registry_, [this] { PublishChanges(); }};
};

}  // namespace uiwire::service
