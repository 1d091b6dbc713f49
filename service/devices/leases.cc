#include "service/devices/leases.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "service/base/node.h"
#include "service/base/text.h"

namespace uiwire::service {
namespace {

// adb writes every other character of a model as an underscore.
bool IsSameModel(absl::string_view a, absl::string_view b) {
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) ? absl::ascii_tolower(c) : '_';
  };
  return std::ranges::equal(a, b, {}, plain, plain);
}

bool FitsApartFromVersion(const v1::DeviceFilter& filter,
                          const Registry::Online& online) {
  const auto is_named = [&](const std::string& name) {
    return name == online.device->serial ||
           name == online.device->qualified_name;
  };
  return (filter.serials().empty() ||
          std::ranges::any_of(filter.serials(), is_named)) &&
         (filter.platform() == v1::PLATFORM_UNSPECIFIED ||
          filter.platform() == online.platform) &&
         (filter.model().empty() || IsSameModel(filter.model(), online.model));
}

std::string KeyOf(const Device& device) {
  return DeviceKey(device.qualified_name, device.record->hardware_id.Get());
}

absl::Status LeaseExpired() {
  return Error(v1::REASON_LEASE_EXPIRED,
               "the lease has lapsed, was released, or never existed");
}

}  // namespace

absl::Status Shortage(size_t wanted, size_t matching, size_t free) {
  const std::string asked =
      absl::StrCat(Plural(wanted, "device"), " asked for, and ");
  const auto counted = [&](Error error) -> absl::Status {
    return error.Detail("matching_count", matching).Detail("free_count", free);
  };
  if (matching < wanted) {
    return counted(Error(v1::REASON_DEVICE_NOT_FOUND, asked, matching,
                         " online match the filter and are in service")
                       .Remedy("Loosen the filter or ask for fewer; `uiwire "
                               "devices` lists them."));
  }
  return counted(Error(v1::REASON_DEVICE_LEASED, asked, free, " of the ",
                       matching, " that match are free"));
}

bool LeaseTable::Restore(const HeldLease& held) {
  const v1::Lease& lease = held.lease;
  const Duration left = FromProto(lease.expires_at()) - clock_.WallNow();
  if (left <= 0s) return false;
  registry_.Recall(lease.qualified_name(), lease.serial(), lease.hardware_id(),
                   lease.boot_id());
  const MutexLock lock(mutex_);
  Entry& entry = by_device_[DeviceKey(lease)] = {held, clock_.Now() + left};
  *entry.lease.mutable_ttl() = ToProto(held.ttl);
  device_by_id_[lease.lease_id()] = DeviceKey(lease);
  SetAlarm();
  return true;
}

void LeaseTable::SetForeignLeases(ForeignLeases foreign) {
  const MutexLock lock(mutex_);
  foreign_ = std::move(foreign);
}

void LeaseTable::SetOutOfService(const std::string& device_key,
                                 std::optional<std::string> note) {
  MutexLock lock(mutex_);
  out_of_service_.erase(device_key);
  if (note) out_of_service_[device_key] = *std::move(note);
  lock.unlock();
  Reevaluate();
}

uint64_t LeaseTable::Acquire(LeaseRequest wanted, Done done) {
  MutexLock lock(mutex_);
  const uint64_t number = ++last_number_;
  waiters_.push_back({std::move(wanted), number, std::move(done)});
  lock.unlock();
  Reevaluate();
  return number;
}

void LeaseTable::Withdraw(uint64_t number, const absl::Status& why) {
  MutexLock lock(mutex_);
  const auto waiter = std::ranges::find(waiters_, number, &Waiter::number);
  if (waiter == waiters_.end()) return;
  const auto done = std::move(waiter->done);
  waiters_.erase(waiter);
  lock.unlock();
  done(why);
  Reevaluate();
}

const LeaseTable::Entry* LeaseTable::Find(const std::string& id) const {
  const auto device = device_by_id_.find(id);
  if (device == device_by_id_.end()) return nullptr;
  const Entry& entry = by_device_.at(device->second);
  return entry.expires > clock_.Now() ? &entry : nullptr;
}

void LeaseTable::Extend(Entry& entry, Duration ttl) {
  entry.ttl = ttl;
  *entry.lease.mutable_ttl() = ToProto(ttl);
  entry.expires = clock_.Now() + ttl;
  *entry.lease.mutable_expires_at() = ToProto(clock_.WallNow() + ttl);
}

absl::StatusOr<HeldLease> LeaseTable::Renew(const std::string& id,
                                            std::optional<Duration> ttl) {
  MutexLock lock(mutex_);
  if (Find(id) == nullptr) return LeaseExpired();
  Entry& entry = by_device_.at(device_by_id_.at(id));
  Extend(entry, ttl.value_or(entry.ttl));
  SetAlarm();
  HeldLease renewed = {entry.lease, entry.ttl};
  lock.unlock();
  on_change_();
  return renewed;
}

bool LeaseTable::Release(const std::string& id) {
  MutexLock lock(mutex_);
  if (Find(id) == nullptr) return false;
  by_device_.at(device_by_id_.at(id)).expires = Instant::min();
  lock.unlock();
  Reevaluate();
  return true;
}

absl::Status LeaseTable::CheckAccess(const std::string& id,
                                     const Identity& identity) const {
  const MutexLock lock(mutex_);
  const Entry* entry = Find(id);
  if (entry == nullptr || identity.MayUse(entry->lease))
    return absl::OkStatus();
  return identity.RefuseDevice(entry->lease.serial());
}

std::optional<v1::Lease> LeaseTable::Lookup(const std::string& id) const {
  if (const Entry* entry = Find(id)) return entry->lease;
  return foreign_.by_id ? foreign_.by_id(id) : std::nullopt;
}

std::optional<v1::Lease> LeaseTable::HolderOf(
    const std::string& qualified_name, const std::string& hardware_id) const {
  // The lease may be from before the phone gave its id.
  for (const std::string& key :
       {DeviceKey(qualified_name, hardware_id), qualified_name}) {
    const auto held = by_device_.find(key);
    if (held == by_device_.end() || held->second.expires <= clock_.Now())
      continue;
    v1::Lease lease = held->second.lease;
    lease.clear_lease_id();
    return lease;
  }
  if (hardware_id.empty() || !foreign_.on_phone) return std::nullopt;
  return foreign_.on_phone(hardware_id);
}

const std::string* LeaseTable::OutOfServiceNote(
    const std::string& qualified_name, const std::string& hardware_id) const {
  auto found = out_of_service_.find(DeviceKey(qualified_name, hardware_id));
  if (found == out_of_service_.end())
    found = out_of_service_.find(qualified_name);
  return found == out_of_service_.end() ? nullptr : &found->second;
}

absl::StatusOr<v1::Lease> LeaseTable::Get(const std::string& id) const {
  const MutexLock lock(mutex_);
  if (std::optional<v1::Lease> lease = Lookup(id)) return *std::move(lease);
  return LeaseExpired();
}

absl::Status LeaseTable::CheckRead(const Device& device,
                                   const Identity& reader) const {
  const std::optional<v1::Lease> held =
      reader.monitor ? std::nullopt : Holder(device);
  if (!held || held->caller().empty() || held->caller() == reader.name)
    return absl::OkStatus();
  return Error(v1::REASON_FORBIDDEN, device.serial,
               " is leased to another caller, so reading it takes the monitor "
               "grant")
      .Remedy(
          "Wait for the lease to end, or ask for a token made with --monitor.");
}

absl::Status LeaseTable::CheckInput(const Device& device, const std::string& id,
                                    uint64_t leases_granted) const {
  const std::string hardware_id = device.record->hardware_id.Get();
  if (!id.empty()) {
    ASSIGN_OR_RETURN(const v1::Lease lease, Get(id));
    // Only where it was leased may it have been rebooted.
    const std::string boot_id = device.record->hardware_id.boot_id();
    const bool is_a_clone = lease.qualified_name() != device.qualified_name &&
                            KnownToDiffer(lease.boot_id(), boot_id);
    if (lease.hardware_id().empty() ||
        (lease.hardware_id() == hardware_id && !is_a_clone))
      return absl::OkStatus();
    return Error(v1::REASON_DEVICE_NOT_FOUND,
                 "the leased phone is not attached, and ", device.serial,
                 " is another phone now")
        .Remedy("Plug the leased phone in again, or acquire another lease.");
  }
  const MutexLock lock(mutex_);
  const std::optional<v1::Lease> held =
      HolderOf(device.qualified_name, hardware_id);
  if (!held) {
    if (device.record->leases_granted == leases_granted)
      return absl::OkStatus();
    return Error(v1::REASON_DEVICE_LEASED, device.serial,
                 " was leased to someone while this task waited");
  }
  const std::string& owner = held->owner();
  return Error(v1::REASON_DEVICE_LEASED, device.serial, " is leased",
               owner.empty() ? "" : " to " + Quoted(owner), " for another ",
               FormatSeconds(FromProto(held->expires_at()) - clock_.WallNow()))
      .Detail("owner", owner);
}

void LeaseTable::StopWithLease(const std::string& id,
                               const CallContextPtr& call) {
  MutexLock lock(mutex_);
  dependents_.emplace_back(id, call);
  lock.unlock();
  Reevaluate();
}

std::vector<v1::Lease> LeaseTable::Leases() const {
  const MutexLock lock(mutex_);
  std::vector<v1::Lease> leases;
  for (const auto& [key, entry] : by_device_) {
    if (entry.expires > clock_.Now()) leases.push_back(entry.lease);
  }
  return leases;
}

void LeaseTable::Describe(v1::DeviceInfo& device) const {
  const MutexLock lock(mutex_);
  if (auto holder = HolderOf(device.qualified_name(), device.hardware_id())) {
    holder->set_serial(device.serial());
    holder->set_qualified_name(device.qualified_name());
    *device.mutable_holder() = *std::move(holder);
  }
  if (const std::string* note =
          OutOfServiceNote(device.qualified_name(), device.hardware_id())) {
    device.set_out_of_service(true);
    device.set_out_of_service_note(*note);
  }
}

std::vector<HeldLease> LeaseTable::Grant(
    const LeaseRequest& wanted, const std::vector<DevicePtr>& devices) {
  std::vector<HeldLease> granted;
  for (size_t i = 0; i < wanted.count; ++i) {
    const Device& device = *devices[i];
    v1::Lease lease;
    lease.set_lease_id(NewId(16));
    lease.set_serial(device.serial);
    lease.set_qualified_name(device.qualified_name);
    lease.set_hardware_id(device.record->hardware_id.Get());
    lease.set_boot_id(device.record->hardware_id.boot_id());
    lease.set_owner(wanted.owner);
    lease.set_caller(wanted.identity->name);
    Entry& entry = by_device_[DeviceKey(lease)];
    // One that has only just lapsed may still be here.
    device_by_id_.erase(entry.lease.lease_id());
    entry.lease = lease;
    Extend(entry, wanted.ttl);
    ++device.record->leases_granted;
    device_by_id_[lease.lease_id()] = DeviceKey(lease);
    granted.push_back({entry.lease, entry.ttl});
  }
  return granted;
}

LeaseTable::Candidates LeaseTable::FindCandidates(
    const LeaseRequest& wanted, const std::vector<Registry::Online>& online,
    const absl::flat_hash_set<std::string>& promised, Deferred& afterwards) {
  const std::string& version = wanted.filter.os_version();
  Candidates found;
  std::vector<DevicePtr> faulty;
  absl::flat_hash_set<std::string>
      seen;  // One phone can be on both USB and Wi-Fi.
  for (const Registry::Online& candidate : online) {
    const DevicePtr& device = candidate.device;
    if (!FitsApartFromVersion(wanted.filter, candidate) ||
        !wanted.identity->MayUse(device->serial, device->qualified_name))
      continue;
    if (device->record->hardware_id.is_being_asked()) {
      found.incomplete = true;
      continue;
    }
    if (!version.empty() && !candidate.os_version) {
      found.incomplete = true;
      afterwards.emplace_back(
          [this, device] { registry_.Describe(device, nullptr); });
    }
    if (!version.empty() &&
        !absl::StartsWith(candidate.os_version.value_or("") + ".",
                          version + "."))
      continue;
    const std::string hardware_id = device->record->hardware_id.Get();
    const std::string key = DeviceKey(device->qualified_name, hardware_id);
    if (OutOfServiceNote(device->qualified_name, hardware_id) ||
        !seen.insert(key).second)
      continue;
    ++found.matching;
    if (promised.contains(key) || HolderOf(device->qualified_name, hardware_id))
      continue;
    (device->record->health.Faults().empty() ? found.free : faulty)
        .push_back(device);
  }
  found.faulty = faulty.size();
  found.free.insert(found.free.end(), faulty.begin(), faulty.end());
  return found;
}

void LeaseTable::SetAlarm() {
  Instant next = clock_.Now() + 60min;
  for (const auto& [name, entry] : by_device_)
    next = std::min(next, entry.expires);
  for (const Waiter& waiter : waiters_) {
    // One that has outstayed its time is waiting for a device to say what it
    // is.
    if (!waiter.is_overdue) next = std::min(next, waiter.give_up_at);
    if (!waiter.filter.os_version().empty())
      next = std::min(next, clock_.Now() + Registry::kAskAgainAfter);
  }
  timer_.Cancel(alarm_);
  alarm_ = timer_.At(next, [this] { Reevaluate(); });
}

void LeaseTable::Reevaluate() {
  Deferred afterwards;
  MutexLock lock(mutex_);
  std::erase_if(by_device_, [&](const auto& held) REQUIRES_LOCK(mutex_) {
    return held.second.expires <= clock_.Now() &&
           device_by_id_.erase(held.second.lease.lease_id()) > 0;
  });
  dependents_.remove_if([&](const auto& dependent) REQUIRES_LOCK(mutex_) {
    const CallContextPtr call = dependent.second.lock();
    if (call != nullptr && Lookup(dependent.first)) return false;
    if (call != nullptr)
      afterwards.emplace_back([call] { call->Stop(LeaseExpired()); });
    return true;
  });

  const std::vector<Registry::Online> online =
      waiters_.empty() ? std::vector<Registry::Online>()
                       : registry_.OnlineDevices();
  // What an earlier request could use is kept for it, or a large one would
  // starve.
  absl::flat_hash_set<std::string> promised;
  for (auto waiter = waiters_.begin(); waiter != waiters_.end();) {
    const auto [matching, free, faulty, incomplete] =
        FindCandidates(*waiter, online, promised, afterwards);
    waiter->is_overdue = waiter->give_up_at <= clock_.Now();
    absl::StatusOr<LeaseOutcome> outcome =
        Shortage(waiter->count, matching, free.size());
    if (waiter->only_count && !incomplete) {
      outcome = LeaseOutcome{{}, matching, free.size(), faulty};
    } else if (!waiter->only_count && free.size() >= waiter->count) {
      outcome = LeaseOutcome{Grant(*waiter, free), matching, free.size()};
    } else if (incomplete || !waiter->is_overdue) {
      if (!waiter->only_count && matching >= waiter->count) {
        for (const DevicePtr& device : free) promised.insert(KeyOf(*device));
      }
      ++waiter;
      continue;
    }
    afterwards.emplace_back(
        [done = std::move(waiter->done), outcome] { done(outcome); });
    waiter = waiters_.erase(waiter);
  }
  SetAlarm();
  lock.unlock();
  on_change_();
  for (const auto& call : afterwards) call();
}

}  // namespace uiwire::service
