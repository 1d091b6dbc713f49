#pragma once

#include "service/devices/registry.h"
#include "service/engine/rpc_table.h"
#include "service/farm/directory.h"

// Which node of the farm serves a request. Null is this one. No I/O.
namespace uiwire::service {

// By the node that a task's or a lease's id names.
absl::StatusOr<PeerPtr> OwnerOfId(const Directory& others,
                                  const std::string& id);

// Among the devices that `identity` may use. An empty serial is its only one.
absl::StatusOr<PeerPtr> OwnerOfDevice(const Directory& others,
                                      const Registry& own,
                                      const std::string& serial,
                                      const Identity& identity);

template <typename Request>
absl::StatusOr<PeerPtr> OwnerOf(const Directory& others, const Registry& own,
                                const Request& request,
                                const Identity& identity) {
  constexpr RpcTraits kTraits = kTraitsOf<Request>;
  if constexpr (kTraits.route == RpcTraits::kByTask) {
    return OwnerOfId(others, request.task_id());
  } else if constexpr (kTraits.route == RpcTraits::kByLease) {
    return OwnerOfId(others, request.lease_id());
  } else if constexpr (kTraits.route == RpcTraits::kByDevice) {
    if constexpr (kTraits.needs != RpcTraits::kNothing) {
      if (!NeedsDevice(request)) return nullptr;
      if (!request.lease_id().empty())
        return OwnerOfId(others, request.lease_id());
    }
    return OwnerOfDevice(others, own, request.serial(), identity);
  }
  return nullptr;
}

}  // namespace uiwire::service
