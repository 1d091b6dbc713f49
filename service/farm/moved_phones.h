#pragma once

#include <optional>
#include <string>
#include <vector>

#include "service/devices/leases.h"
#include "service/farm/membership.h"

namespace uiwire::service {

// Lets a lease and a key follow a phone to another node. Both stay with the
// node that it left, which tells the others of the lease through etcd, and
// answers for the key when asked. Ownership: borrows its arguments. Threads:
// any.
class MovedPhones {
 public:
  MovedPhones(const Registry& registry, LeaseTable& leases,
              const Membership& membership);
  ~MovedPhones();

  // This node's devices, for its record in etcd. Call it often, from one
  // thread: it also has the lease table look again at what the other nodes say.
  std::vector<farm::NodeRecord::Device> ToPublish();

  // The node that has the leased phone now, given the one that gave the lease.
  // Null is this one.
  PeerPtr NodeOfLeased(const std::string& lease_id, PeerPtr giver) const;
  // The other nodes that may have keys for the phone that a request names.
  std::vector<PeerPtr> EarlierNodes(const std::string& serial,
                                    const std::string& lease_id) const;

 private:
  std::optional<v1::Lease> LeaseOn(const std::string& hardware_id) const;

  const Registry& registry_;
  LeaseTable& leases_;
  const Membership& membership_;
  std::shared_ptr<const Directory> last_seen_;
};

}  // namespace uiwire::service
