#include "service/devices/registry.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "service/base/log.h"
#include "service/base/node.h"
#include "service/base/text.h"
#include "service/drivers/adb_error.h"

namespace uiwire {
namespace {

v1::DeviceState StateOf(const adb::ListedDevice& listing) {
  if (listing.state == "device") return v1::DEVICE_STATE_ONLINE;
  if (listing.state == "unauthorized") return v1::DEVICE_STATE_UNAUTHORIZED;
  if (listing.state == "no permissions") return v1::DEVICE_STATE_NO_PERMISSION;
  return v1::DEVICE_STATE_OFFLINE;
}

// adb would open a shell on these, but Android is not running.
bool IsOutsideAndroid(absl::string_view state) {
  return state == "recovery" || state == "bootloader" || state == "sideload" ||
         state == "rescue";
}

// Hosts often have the same adb address, and even the same serials.
std::string OnThisNode(const std::string& name) {
  return NodeName().empty() ? name : absl::StrCat(name, "/", NodeName());
}

template <typename Devices, typename Name>
std::string NameSome(const Devices& devices, Name name) {
  constexpr size_t kNamed = 12;
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(devices.size(), kNamed); ++i) {
    names.push_back(name(*devices[i]->device));
  }
  if (devices.size() > kNamed) names.emplace_back("…");
  return absl::StrJoin(names, ", ");
}

}  // namespace

Registry::Registry(Options options)
    : options_(std::move(options)), server_states_(options_.servers.size()) {
  for (const FixedDevice& fixed : options_.fixed) {
    Known& known = known_[OnThisNode(fixed.qualified_name)];
    known.device.reset(
        new Device{fixed.name, OnThisNode(fixed.qualified_name),
                   Worker(fixed.make_driver, fixed.driver, options_.rest_after,
                          options_.on_capture)});
    known.platform = fixed.platform;
    known.listed = true;
    known.listing = {fixed.name, "connecting"};
  }
  Reindex();
}

void Registry::Start() {
  for (size_t server = 0; server < options_.servers.size(); ++server) {
    trackers_.push_back(std::make_unique<adb::Tracker>(
        options_.servers[server],
        [this, server](const adb::DeviceList& list) { Update(server, list); }));
  }
  for (const FixedDevice& fixed : options_.fixed) {
    followers_.push_back(
        fixed.follow([this, &fixed](const FixedDevice::Presence& presence) {
          UpdateFixed(fixed, presence);
        }));
  }
  std::unique_lock lock(mutex_);
  updated_.wait_for(lock, 2s, [&] {
    return fixed_reports_ >= options_.fixed.size() &&
           std::ranges::all_of(server_states_, [](const auto& state) {
             return state.has_value();
           });
  });
}

Registry::Known& Registry::Remember(size_t server,
                                    const adb::ListedDevice& listing,
                                    bool has_twin) {
  const adb::Transport transport = {options_.servers[server], listing.serial,
                                    has_twin ? listing.transport_id : 0};
  const std::string serial = ValidUtf8(listing.serial);
  const std::string name = OnThisNode(
      absl::StrCat(serial, has_twin ? absl::StrCat("#", transport.id) : "", "@",
                   transport.server.ToString()));
  Known& known = known_[name];
  if (known.device == nullptr) {
    known.server = server;
    known.device.reset(new Device{
        serial, name,
        Worker([this, transport] { return options_.make_driver(transport); },
               options_.usual_driver, options_.rest_after,
               options_.on_capture)});
  }
  return known;
}

void Registry::Update(size_t server, const adb::DeviceList& list) {
  if (Apply(server, list)) AnnounceChange();
}

void Registry::AnnounceChange() const {
  for (const auto& callback : on_change_) callback();
}

// Returns false if the server is just still down.
bool Registry::Apply(size_t server, const adb::DeviceList& list) {
  const std::lock_guard lock(mutex_);
  const std::optional<absl::Status> before =
      std::exchange(server_states_[server], list.status());
  adb_counts_ |= list.ok();
  updated_.notify_all();
  if (!before || before->ok() != list.ok()) {
    const LogFields server_field = {
        {"adb_server", options_.servers[server].ToString()}};
    list.ok() ? LogInfo("the adb server is up", server_field)
              : LogWarning("the adb server is down", server_field);
  } else if (!list.ok()) {
    return false;
  }

  const std::vector<adb::ListedDevice> listings =
      list.value_or(std::vector<adb::ListedDevice>());
  absl::flat_hash_map<std::string, int> twins;
  for (const adb::ListedDevice& listing : listings) ++twins[listing.serial];
  absl::flat_hash_set<const Known*> present;
  for (const adb::ListedDevice& listing : listings) {
    Known& known = Remember(server, listing, twins[listing.serial] > 1);
    present.insert(&known);
    Relist(known, listing);
  }
  for (auto& [name, known] : known_) {
    if (known.server == server)
      known.lost_with_server = known.listed && !list.ok();
    if (!known.listed || known.server != server || present.contains(&known))
      continue;
    LogInfo("a device is gone", {{"device", known.device->serial}});
    known.listed = false;
    known.gone_at = Now();
    known.device->worker.Disconnect();
  }
  Reindex();
  return true;
}

void Registry::UpdateFixed(const FixedDevice& device,
                           const FixedDevice::Presence& presence) {
  std::unique_lock lock(mutex_);
  Relist(known_.at(OnThisNode(device.qualified_name)),
         {device.name, presence.online ? "device" : "offline", presence.model});
  ++fixed_reports_;
  updated_.notify_all();
  lock.unlock();
  AnnounceChange();
}

void Registry::Relist(Known& known, const adb::ListedDevice& listing) {
  if (known.listed && known.listing == listing) return;
  LogInfo("a device is listed",
          {{"device", listing.serial}, {"state", listing.state}});
  // A phone that came back may be another phone under the same serial.
  if (known.listed && known.listing.state == "device")
    known.device->worker.Disconnect();
  known.listed = true;
  known.listing = listing;
  known.os_version.reset();
}

void Registry::Reindex() {
  listed_.clear();
  for (const auto& [name, known] : known_) {
    if (!known.listed) continue;
    for (const std::string& key : {std::string(), known.device->serial, name})
      listed_[key].push_back(&known);
  }
}

bool Registry::IsDown(size_t server) const {
  return adb_counts_ &&
         !(server_states_[server] && server_states_[server]->ok());
}

absl::Status Registry::FirstServerFailure() const {
  for (size_t server = 0; server < server_states_.size(); ++server) {
    if (!IsDown(server)) continue;
    return Error(v1::REASON_ADB_UNAVAILABLE, "no adb server answers at ",
                 options_.servers[server].ToString());
  }
  return absl::OkStatus();
}

std::vector<const Registry::Known*> Registry::Listed(
    absl::string_view name, const Identity& identity) const {
  const auto found = listed_.find(name);
  if (found == listed_.end()) return {};
  std::vector<const Known*> granted = found->second;
  std::erase_if(granted, [&](const Known* known) {
    return !identity.MayUse(known->device->serial,
                            known->device->qualified_name);
  });
  return granted;
}

absl::Status Registry::NotFound(absl::string_view serial,
                                const Identity& identity) const {
  // Attached or not, so that a caller learns nothing of others' devices.
  if (!serial.empty() && !identity.MayUse(serial, serial))
    return identity.RefuseDevice(serial);
  // The device may well be on a server that is down.
  RETURN_IF_ERROR(FirstServerFailure());
  const std::vector<const Known*> all = Listed("", identity);
  return Error(
      v1::REASON_DEVICE_NOT_FOUND,
      serial.empty() ? "" : "there is no device " + Quoted(serial) + "; ",
      NodeName().empty() ? "" : "nor elsewhere in the farm; on this node, ",
      all.empty() ? "no device is attached"
                  : "attached: " + NameSome(all, [](const Device& device) {
                      return device.serial;
                    }));
}

absl::StatusOr<Device*> Registry::Resolve(absl::string_view serial,
                                          const Identity& identity) const {
  const std::lock_guard lock(mutex_);
  const std::vector<const Known*> candidates = Listed(serial, identity);
  if (candidates.empty()) return NotFound(serial, identity);
  if (candidates.size() > 1) {
    return Error(
        v1::REASON_AMBIGUOUS_DEVICE, "serial: ", candidates.size(),
        serial.empty() ? " devices are attached: " : " devices have it: ",
        NameSome(candidates, [&](const Device& device) {
          return listed_.at(device.serial).size() > 1 ? device.qualified_name
                                                      : device.serial;
        }));
  }
  // With a server down, "the only device" could be the wrong one.
  if (serial.empty()) RETURN_IF_ERROR(FirstServerFailure());
  const Known& known = *candidates[0];
  if (IsOutsideAndroid(known.listing.state)) {
    return Error(v1::REASON_DEVICE_OFFLINE, known.device->serial, " is in ",
                 known.listing.state)
        .Remedy("Boot it into Android with `adb reboot`.");
  }
  return known.device.get();
}

std::vector<Registry::Named> Registry::Names(absl::string_view name) const {
  const Instant long_ago =
      Now() - 24 * 60min;  // As long as idempotency keys last.
  const std::lock_guard lock(mutex_);
  std::vector<Named> names;
  for (const auto& [qualified_name, known] : known_) {
    if (!name.empty() && name != known.device->serial && name != qualified_name)
      continue;
    if (known.listed || known.gone_at > long_ago)
      names.push_back({known.device->serial, qualified_name,
                       !known.listed && !known.lost_with_server});
  }
  return names;
}

absl::Status Registry::Complete() const {
  const std::lock_guard lock(mutex_);
  return FirstServerFailure();
}

absl::Status Registry::Usable() const {
  const std::lock_guard lock(mutex_);
  const bool any_up = std::ranges::any_of(
      server_states_, [](const auto& state) { return state && state->ok(); });
  if (any_up || std::ranges::any_of(known_, [](const auto& known) {
        return known.second.listed && known.second.listing.state == "device";
      }))
    return absl::OkStatus();
  RETURN_IF_ERROR(FirstServerFailure());
  return Error(v1::REASON_DEVICE_OFFLINE, "no device is online");
}

std::vector<std::string> Registry::AdbServers() const {
  std::vector<std::string> names;
  names.reserve(options_.servers.size());
  for (const adb::Endpoint& server : options_.servers)
    names.push_back(server.ToString());
  return names;
}

absl::StatusOr<v1::ListDevicesResponse> Registry::List() const {
  if (options_.fixed.empty()) RETURN_IF_ERROR(Usable());
  const std::lock_guard lock(mutex_);
  v1::ListDevicesResponse list;
  for (size_t server = 0; server < server_states_.size(); ++server) {
    if (!IsDown(server)) continue;
    list.add_unreachable_adb_servers(options_.servers[server].ToString());
  }
  for (const auto& [name, known] : known_) {
    if (!known.listed) continue;
    v1::DeviceInfo& info = *list.add_devices();
    info.set_serial(known.device->serial);
    info.set_qualified_name(name);
    info.set_node(NodeName());
    info.set_platform(known.platform);
    info.set_state(StateOf(known.listing));
    info.set_state_detail(ValidUtf8(known.listing.state));
    info.set_model(ValidUtf8(known.listing.model));
    if (known.server)
      info.set_adb_server(options_.servers[*known.server].ToString());
  }
  return list;
}

std::vector<Registry::Online> Registry::OnlineDevices() const {
  const std::lock_guard lock(mutex_);
  std::vector<Online> online;
  for (const auto& [name, known] : known_) {
    if (known.listed && StateOf(known.listing) == v1::DEVICE_STATE_ONLINE) {
      online.push_back({known.device.get(), known.platform, known.listing.model,
                        known.os_version});
      if (!known.os_version && Now() < known.ask_again_at)
        online.back().os_version = "";
    }
  }
  return online;
}

void Registry::Describe(Device& device,
                        std::function<void(v1::GetDeviceResponse)> done) {
  const std::lock_guard lock(mutex_);
  Known& known = known_.at(device.qualified_name);
  // Callers share one question, so a stuck device holds only one thread.
  if (done) known.askers.push_back(std::move(done));
  if (std::exchange(known.is_being_asked, true)) return;
  questions_.Post([this, &known, listing = known.listing] {
    const absl::StatusOr<v1::GetDeviceResponse> facts =
        known.device->worker.driver()->Describe(Now() + 10s);
    std::unique_lock answering(mutex_);
    const bool answered = facts.ok() && !facts->os_version().empty();
    if (answered && known.listing == listing)
      known.os_version = facts->os_version();
    if (!answered) known.ask_again_at = Now() + kAskAgainAfter;
    known.is_being_asked = false;
    const auto askers = std::exchange(known.askers, {});
    answering.unlock();
    AnnounceChange();
    for (const auto& asker : askers)
      asker(facts.value_or(v1::GetDeviceResponse()));
  });
}

void Registry::Close(Instant deadline) {
  followers_.clear();
  trackers_.clear();  // From here on, nothing changes `known_`.
  for (auto& [name, known] : known_) known.device->worker.BeginClose();
  for (auto& [name, known] : known_) {
    known.device->worker.AwaitClosed(deadline);
    known.device->worker.Disconnect();
  }
  questions_.Drain(Now() + 15s);
}

}  // namespace uiwire
