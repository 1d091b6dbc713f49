#include "service/devices/leases.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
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
                         " online match the filter")
                       .Remedy("Loosen the filter or ask for fewer; `uiwire "
                               "devices` lists them."));
  }
  return counted(Error(v1::REASON_DEVICE_LEASED, asked, free, " of the ",
                       matching, " that match are free"));
}

void LeaseTable::Restore(const HeldLease& held) {
  const Duration left = FromProto(held.lease.expires_at()) - clock_.WallNow();
  if (left <= 0s) return;
  const MutexLock lock(mutex_);
  by_device_[held.lease.qualified_name()] = {held, clock_.Now() + left};
  device_by_id_[held.lease.lease_id()] = held.lease.qualified_name();
  SetAlarm();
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

absl::StatusOr<std::string> LeaseTable::DeviceOf(const std::string& id) const {
  const MutexLock lock(mutex_);
  const Entry* entry = Find(id);
  if (entry == nullptr) return LeaseExpired();
  return entry->lease.qualified_name();
}

uint64_t LeaseTable::Grants(const Device& device) const {
  const MutexLock lock(mutex_);
  return grants_.contains(&device) ? grants_.at(&device) : 0;
}

absl::Status LeaseTable::CheckInput(const Device& device, const std::string& id,
                                    uint64_t grants) const {
  const MutexLock lock(mutex_);
  if (!id.empty())
    return Find(id) == nullptr ? LeaseExpired() : absl::OkStatus();
  const auto held = by_device_.find(device.qualified_name);
  if (held == by_device_.end() || held->second.expires <= clock_.Now()) {
    if (!grants_.contains(&device) || grants_.at(&device) == grants)
      return absl::OkStatus();
    return Error(v1::REASON_DEVICE_LEASED, device.serial,
                 " was leased to someone while this task waited");
  }
  const std::string& owner = held->second.lease.owner();
  return Error(v1::REASON_DEVICE_LEASED, device.serial, " is leased",
               owner.empty() ? "" : " to " + Quoted(owner), " for another ",
               FormatSeconds(held->second.expires - clock_.Now()))
      .Detail("owner", owner);
}

std::map<std::string, v1::Lease> LeaseTable::Holders() const {
  const MutexLock lock(mutex_);
  std::map<std::string, v1::Lease> holders;
  for (const auto& [name, entry] : by_device_) {
    if (entry.expires > clock_.Now())
      (holders[name] = entry.lease).clear_lease_id();
  }
  return holders;
}

std::vector<HeldLease> LeaseTable::Grant(
    const LeaseRequest& wanted,
    const std::vector<const Registry::Online*>& devices) {
  std::vector<HeldLease> granted;
  for (size_t i = 0; i < wanted.count; ++i) {
    const Device& device = *devices[i]->device;
    Entry& entry = by_device_[device.qualified_name];
    entry.lease.set_lease_id(NewId(16));
    entry.lease.set_serial(device.serial);
    entry.lease.set_qualified_name(device.qualified_name);
    entry.lease.set_owner(wanted.owner);
    Extend(entry, wanted.ttl);
    ++grants_[&device];
    device_by_id_[entry.lease.lease_id()] = device.qualified_name;
    granted.push_back({entry.lease, entry.ttl});
  }
  return granted;
}

void LeaseTable::SetAlarm() {
  Instant next = clock_.Now() + 60min;
  for (const auto& [name, entry] : by_device_)
    next = std::min(next, entry.expires);
  for (const Waiter& waiter : waiters_) {
    // Only one that is waiting for a device's version may outstay its time.
    const bool needs_version = !waiter.filter.os_version().empty();
    if (!needs_version || waiter.give_up_at > clock_.Now()) {
      next = std::min(next, waiter.give_up_at);
    }
    if (needs_version)
      next = std::min(next, clock_.Now() + Registry::kAskAgainAfter);
  }
  timer_.Cancel(alarm_);
  alarm_ = timer_.At(next, [this] { Reevaluate(); });
}

void LeaseTable::Reevaluate() {
  std::vector<std::function<void()>> afterwards;
  MutexLock lock(mutex_);
  std::erase_if(by_device_, [&](const auto& held) {
    return held.second.expires <= clock_.Now() &&
           device_by_id_.erase(held.second.lease.lease_id()) > 0;
  });
  const std::vector<Registry::Online> online =
      waiters_.empty() ? std::vector<Registry::Online>()
                       : registry_.OnlineDevices();
  // What an earlier request could use is kept for it, or a large one would
  // starve.
  absl::flat_hash_set<const Device*> promised;
  for (auto waiter = waiters_.begin(); waiter != waiters_.end();) {
    const std::string& version = waiter->filter.os_version();
    size_t matching = 0;
    bool learning = false;
    std::vector<const Registry::Online*> free;
    for (const Registry::Online& candidate : online) {
      if (!FitsApartFromVersion(waiter->filter, candidate) ||
          !waiter->identity->MayUse(candidate.device->serial,
                                    candidate.device->qualified_name))
        continue;
      if (!version.empty() && !candidate.os_version) {
        learning = true;
        afterwards.emplace_back([this, device = candidate.device] {
          registry_.Describe(*device, nullptr);
        });
      }
      if (!version.empty() &&
          !absl::StartsWith(candidate.os_version.value_or("") + ".",
                            version + ".")) {
        continue;
      }
      ++matching;
      if (!by_device_.contains(candidate.device->qualified_name) &&
          !promised.contains(candidate.device)) {
        free.push_back(&candidate);
      }
    }
    absl::StatusOr<LeaseOutcome> outcome =
        Shortage(waiter->count, matching, free.size());
    if (waiter->only_count && !learning) {
      outcome = LeaseOutcome{{}, matching, free.size()};
    } else if (!waiter->only_count && free.size() >= waiter->count) {
      outcome = LeaseOutcome{Grant(*waiter, free), matching, free.size()};
    } else if (learning || waiter->give_up_at > clock_.Now()) {
      if (waiter->only_count) free.clear();
      for (size_t i = 0; i < free.size() && matching >= waiter->count; ++i)
        promised.insert(free[i]->device);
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
