#include "service/farm/owner.h"

#include "absl/strings/str_join.h"
#include "service/base/node.h"
#include "service/base/text.h"

namespace uiwire::service {

absl::StatusOr<PeerPtr> OwnerOfId(const Directory& others,
                                  const std::string& id) {
  const absl::string_view node = NodeOfId(id);
  if (node.empty() || node == NodeName()) return nullptr;
  if (PeerPtr peer = others.Find(node)) return peer;
  return Error(v1::REASON_NODE_UNAVAILABLE, "the id is from node ",
               Quoted(node), ", which is not in the farm now")
      .Detail("node", OneLine(node));
}

absl::StatusOr<PeerPtr> OwnerOfDevice(const Directory& others,
                                      const Registry& own,
                                      const std::string& serial,
                                      const Identity& identity) {
  std::vector<std::pair<PeerPtr, std::string>> present, gone;
  for (const Registry::Named& here : own.Names(serial)) {
    if (identity.MayUse(here.serial, here.qualified_name))
      (here.gone ? gone : present).emplace_back(nullptr, here.qualified_name);
  }
  for (const auto& [peer, there] : others.RoutesTo(serial, identity))
    (there->gone() ? gone : present)
        .emplace_back(peer, there->qualified_name());
  if (present.size() > 1) {
    constexpr size_t kNamed = 12;
    std::vector<std::string> names;
    for (size_t i = 0; i < std::min(present.size(), kNamed); ++i)
      names.push_back(present[i].second);
    return Error(
        v1::REASON_AMBIGUOUS_DEVICE, "serial: ", present.size(),
        serial.empty() ? " devices are in the farm: " : " devices have it: ",
        absl::StrJoin(names, ", "), present.size() > kNamed ? ", …" : "");
  }
  // With a server down here, "the only device" could be the wrong one.
  if (serial.empty() && !own.Complete().ok()) return nullptr;
  if (!present.empty()) return present[0].first;
  // Its last node replays a key, or says that it is gone. So can this one.
  return gone.size() == 1 ? gone[0].first : nullptr;
}

}  // namespace uiwire::service
