#include "service/farm/directory.h"
#include "service/base/digest.h"

namespace uiwire::service {

Directory::Directory(Peers peers) : peers_(std::move(peers)) {
  for (const auto& [name, peer] : peers_) {
    for (const farm::NodeRecord::Device& device : peer->record.devices()) {
      for (const std::string& key :
           {std::string(), device.serial(), device.qualified_name()})
        routes_[key].push_back({peer, &device});
      if (!device.hardware_id().empty())
        by_hardware_id_[device.hardware_id()].push_back({peer, &device});
      if (!device.lease_sha256().empty())
        by_lease_hash_[device.lease_sha256()] = &device;
    }
  }
}

PeerPtr Directory::Find(absl::string_view name) const {
  const auto found = peers_.find(name);
  return found == peers_.end() ? nullptr : found->second;
}

std::vector<Directory::Route> Directory::RoutesTo(
    absl::string_view device, const Identity& identity) const {
  const auto found = routes_.find(device);
  if (found == routes_.end()) return {};
  std::vector<Route> granted = found->second;
  std::erase_if(granted, [&](const Route& route) {
    return !identity.MayUse(*route.device);
  });
  return granted;
}

std::vector<Directory::Route> Directory::RoutesToPhone(
    const std::string& hardware_id) const {
  const auto found = by_hardware_id_.find(hardware_id);
  return found == by_hardware_id_.end() ? std::vector<Route>() : found->second;
}

const farm::NodeRecord::Device* Directory::LeasedWith(
    const std::string& lease_id) const {
  const auto found = by_lease_hash_.find(Sha256Hex(lease_id));
  return found == by_lease_hash_.end() ? nullptr : found->second;
}

}  // namespace uiwire::service
