#pragma once

#include <grpcpp/channel.h>

#include <map>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "farm.pb.h"
#include "service/base/identity.h"
#include "service/farm/clock_offset.h"

namespace uiwire::service {

// Another node, as etcd last described it. Immutable.
struct Peer {
  std::string name;
  farm::NodeRecord record;
  std::shared_ptr<grpc::Channel> channel;
  std::shared_ptr<ClockOffset> clock = std::make_shared<ClockOffset>();
};

using PeerPtr = std::shared_ptr<const Peer>;
using Peers = std::map<std::string, PeerPtr, std::less<>>;

// The other nodes and their devices at one moment. Immutable.
class Directory {
 public:
  struct Route {
    PeerPtr peer;
    const farm::NodeRecord::Device* device;
  };

  explicit Directory(Peers peers = {});

  const Peers& peers() const { return peers_; }

  // Null if there is none.
  PeerPtr Find(absl::string_view name) const;

  // By serial or qualified name, or all for "", among those granted.
  std::vector<Route> RoutesTo(absl::string_view device,
                              const Identity& identity) const;
  // The nodes that have this phone, or lately had it.
  std::vector<Route> RoutesToPhone(const std::string& hardware_id) const;
  // Null unless a node tells of a lease with this id.
  const farm::NodeRecord::Device* LeasedWith(const std::string& lease_id) const;

 private:
  Peers peers_;
  absl::flat_hash_map<std::string, std::vector<Route>> routes_;
  absl::flat_hash_map<std::string, std::vector<Route>> by_hardware_id_;
  absl::flat_hash_map<std::string, const farm::NodeRecord::Device*>
      by_lease_hash_;
};

}  // namespace uiwire::service
