#include "service/farm/directory.h"

namespace uiwire::service {

Directory::Directory(Peers peers) : peers_(std::move(peers)) {
  for (const auto& [name, peer] : peers_) {
    for (const farm::NodeRecord::Device& device : peer->record.devices()) {
      for (const std::string& key :
           {std::string(), device.serial(), device.qualified_name()})
        routes_[key].push_back({peer, &device});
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

}  // namespace uiwire::service
