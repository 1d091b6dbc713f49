#include "service/farm/moved_phones.h"

#include <algorithm>
#include <map>

#include "service/base/digest.h"

namespace uiwire::service {
namespace {

std::optional<v1::Lease> LeaseIn(const farm::NodeRecord::Device* device) {
  v1::Lease lease;
  if (device == nullptr || device->lease_sha256().empty() ||
      !lease.ParseFromString(device->lease()))
    return std::nullopt;
  // Its node withdraws it on time, unless etcd is down.
  if (FromProto(lease.expires_at()) + Membership::kTtl <
      std::chrono::system_clock::now())
    return std::nullopt;
  return lease;
}

}  // namespace

MovedPhones::MovedPhones(const Registry& registry, LeaseTable& leases,
                         const Membership& membership)
    : registry_(registry), leases_(leases), membership_(membership) {
  leases_.SetForeignLeases(
      {.on_phone = [this](const std::string& id) { return LeaseOn(id); },
       .by_id =
           [this](const std::string& id) {
             return LeaseIn(membership_.directory()->LeasedWith(id));
           }});
}

MovedPhones::~MovedPhones() { leases_.SetForeignLeases({}); }

std::optional<v1::Lease> MovedPhones::LeaseOn(
    const std::string& hardware_id) const {
  const auto others = membership_.directory();
  for (const auto& [peer, device] : others->RoutesToPhone(hardware_id)) {
    if (auto lease = LeaseIn(device)) return lease;
    if (device->tells_lease() || !membership_.registered()) continue;
    // That node will soon say, or else leave the farm.
    v1::Lease unknown;
    unknown.set_qualified_name(device->qualified_name());
    unknown.set_owner("whoever held it on node " + peer->name);
    *unknown.mutable_expires_at() =
        ToProto(std::chrono::system_clock::now() + 1s);
    return unknown;
  }
  return std::nullopt;
}

std::vector<farm::NodeRecord::Device> MovedPhones::ToPublish() {
  const auto others = membership_.directory();
  if (std::exchange(last_seen_, others) != others) leases_.Reevaluate();
  std::map<std::string, v1::Lease> held;
  for (v1::Lease& lease : leases_.Leases())
    held[lease.hardware_id()] = std::move(lease);

  // Mostly names: states and holders change often, and lists ask each node.
  std::vector<farm::NodeRecord::Device> devices;
  for (const Registry::Named& named : registry_.Names("")) {
    farm::NodeRecord::Device& device = devices.emplace_back();
    const std::string& id = named.hardware_id;
    device.set_serial(named.serial);
    device.set_qualified_name(named.qualified_name);
    device.set_hardware_id(id);
    const bool is_elsewhere = std::ranges::any_of(
        others->RoutesToPhone(id),
        [](const auto& route) { return !route.device->gone(); });
    device.set_gone(named.gone);
    device.set_tells_lease(!id.empty() && (named.gone || is_elsewhere));
    if (!device.tells_lease() || !held.contains(id)) continue;
    v1::Lease lease = held.at(id);
    device.set_lease_sha256(Sha256Hex(lease.lease_id()));
    lease.clear_lease_id();
    device.set_lease(lease.SerializeAsString());
  }
  return devices;
}

PeerPtr MovedPhones::NodeOfLeased(const std::string& lease_id,
                                  PeerPtr giver) const {
  const absl::StatusOr<v1::Lease> lease = leases_.Get(lease_id);
  if (!lease.ok()) return giver;
  if (registry_.FindPhone(lease->hardware_id(), lease->qualified_name()))
    return nullptr;
  const auto others = membership_.directory();
  PeerPtr found = giver;
  for (const auto& [peer, device] :
       others->RoutesToPhone(lease->hardware_id())) {
    // The giver lists it for as long as its own adb server is down.
    if (!device->gone() && (giver == nullptr || peer->name != giver->name))
      found = peer;
  }
  return found;
}

std::vector<PeerPtr> MovedPhones::EarlierNodes(
    const std::string& serial, const std::string& lease_id) const {
  const auto others = membership_.directory();
  std::vector<Directory::Route> routes;
  if (!lease_id.empty()) {
    routes = others->RoutesToPhone(
        leases_.Get(lease_id).value_or(v1::Lease()).hardware_id());
  } else {
    for (const Registry::Named& named : registry_.Names(serial)) {
      if (named.gone && serial.empty()) continue;
      std::ranges::copy(named.is_being_identified
                            ? others->RoutesTo(named.serial, *Anyone())
                            : others->RoutesToPhone(named.hardware_id),
                        std::back_inserter(routes));
    }
  }
  std::vector<PeerPtr> nodes;
  for (const auto& [peer, device] : routes) {
    if (!device->hardware_id().empty() && std::ranges::count(nodes, peer) == 0)
      nodes.push_back(peer);
  }
  return nodes;
}

}  // namespace uiwire::service
