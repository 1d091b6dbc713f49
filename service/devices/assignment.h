// Who gets which free device. One node and a whole farm decide it alike.
#pragma once

#include <climits>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "service/base/identity.h"
#include "uiwire/v1/device.pb.h"

namespace uiwire::service {

// How long a request that is out of time still waits for devices that are
// about to be free.
inline constexpr Duration kGraceForNearlyFree = 30s;

// How long a request that has enough devices waits for more to be prepared.
inline constexpr Duration kPatienceForMore = 5s;

// One request in the queue.
struct Wish {
  v1::LeaseWaiter waiter;
  IdentityPtr identity = Anyone();
  bool skip_faulty = false;
  // The qualified names of the devices that it is being handed.
  std::vector<std::string> taking;
  bool could_be_served = false;  // If holders gave way.
  bool needs_counts = false;     // Even if no device is free.

  bool Fits(const v1::DeviceInfo& device) const;
  // Whether it asks for that device by name, and so would take it with a fault.
  bool TakesWithFault(const v1::DeviceInfo& device) const;
};

// If so, trying it again takes too long to wait for.
bool Hangs(const v1::DeviceInfo& device);

bool ComesBefore(const v1::LeaseWaiter& a, const v1::LeaseWaiter& b);

// What one wish can have. It points into the list of devices.
struct Share {
  // Why it cannot be served.
  absl::Status Shortage(const Wish& wish) const;
  // Known only if it is more urgent than some holder.
  bool CouldServe(const Wish& wish) const {
    return !is_capped && attainable >= wish.waiter.min_count();
  }

  std::vector<const v1::DeviceInfo*> devices;  // Empty if it has to wait.
  std::vector<const v1::DeviceInfo*> faulty;   // They match and have no holder.
  int matching = 0;
  int attainable = 0;   // Those that it could have once they are free.
  int free = 0;         // And not kept for an earlier wish.
  int kept = 0;         // Free, but for an earlier wish.
  int nearly_free = 0;  // Being cleaned or tried again.
  int connecting = 0;
  bool is_capped = false;
};

// `wishes` are in the queue's order. `held` counts each caller's leases.
std::vector<Share> Assign(
    const std::vector<Wish>& wishes,
    const google::protobuf::RepeatedPtrField<v1::DeviceInfo>& devices,
    std::map<std::string, int> held);

// How many of `leases` each caller had at the `earlier` list of devices. To
// count one taken since would cap its caller while its device still seemed
// free, and so offer that device to the next in line.
std::map<std::string, int> HeldByCaller(
    const google::protobuf::RepeatedPtrField<v1::Lease>& leases,
    const google::protobuf::RepeatedPtrField<v1::DeviceInfo>& earlier);

}  // namespace uiwire::service
