#include "service/devices/assignment.h"

#include <algorithm>
#include <tuple>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "service/base/text.h"
#include "service/devices/leases.h"

namespace uiwire::service {
namespace {

// adb writes every other character of a model as an underscore.
bool IsSameModel(absl::string_view a, absl::string_view b) {
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) ? absl::ascii_tolower(c) : '_';
  };
  return std::ranges::equal(a, b, {}, plain, plain);
}

template <typename Names>
bool IsAmong(const v1::DeviceInfo& device, const Names& names) {
  return std::ranges::any_of(names, [&](const std::string& name) {
    return name == device.serial() || name == device.qualified_name();
  });
}

bool IsIdle(const v1::DeviceInfo& device) {
  return !device.has_holder() && device.use() != v1::DEVICE_USE_PREPARING &&
         device.use() != v1::DEVICE_USE_CLEANING;
}

// The healthy ones first, and among them the one that has rested longest.
std::vector<const v1::DeviceInfo*> InOrderOfUse(
    const google::protobuf::RepeatedPtrField<v1::DeviceInfo>& devices) {
  std::vector<const v1::DeviceInfo*> ordered;
  for (const v1::DeviceInfo& device : devices) {
    if (!device.out_of_service()) ordered.push_back(&device);
  }
  std::ranges::stable_sort(ordered, {}, [](const v1::DeviceInfo* device) {
    return std::tuple(!device->faults().empty(), device->free_since().seconds(),
                      device->free_since().nanos());
  });
  return ordered;
}

}  // namespace

bool Wish::Fits(const v1::DeviceInfo& device) const {
  const v1::DeviceFilter& filter = waiter.filter();
  const auto has_label = [&](const auto& label) {
    const auto found = device.labels().find(label.first);
    return found != device.labels().end() && found->second == label.second;
  };
  return (filter.serials().empty() || IsAmong(device, filter.serials())) &&
         !IsAmong(device, filter.except_serials()) &&
         (filter.platform() == v1::PLATFORM_UNSPECIFIED ||
          filter.platform() == device.platform()) &&
         (filter.model().empty() ||
          IsSameModel(filter.model(), device.model())) &&
         (filter.os_version().empty() ||
          absl::StartsWith(device.os_version() + ".",
                           filter.os_version() + ".")) &&
         std::all_of(filter.labels().begin(), filter.labels().end(),
                     has_label) &&
         identity->MayUse(device);
}

bool Wish::TakesWithFault(const v1::DeviceInfo& device) const {
  return !skip_faulty && IsAmong(device, waiter.filter().serials()) &&
         std::ranges::count(device.faults(), "cleaning",
                            &v1::DeviceFault::what) == 0;
}

bool Hangs(const v1::DeviceInfo& device) {
  return std::ranges::count(device.faults(), v1::REASON_TIMEOUT,
                            &v1::DeviceFault::reason) > 0;
}

bool ComesBefore(const v1::LeaseWaiter& a, const v1::LeaseWaiter& b) {
  const auto place = [](const v1::LeaseWaiter& waiter) {
    return std::tuple(-waiter.priority(), waiter.arrival(),
                      waiter.since().seconds(), waiter.since().nanos());
  };
  return place(a) < place(b);
}

absl::Status Share::Shortage(const Wish& wish) const {
  const v1::DeviceFilter& filter = wish.waiter.filter();
  const std::string asked = absl::StrCat(
      Plural(wish.waiter.min_count(), "device"), " asked for, and ");
  Error error(v1::REASON_DEVICE_LEASED, asked, free, " of the ", attainable,
              " that match are free",
              kept > 0 ? absl::StrCat(", apart from ", kept,
                                      " kept for earlier requests")
                       : "");
  if (attainable < wish.waiter.min_count()) {
    error = Error(v1::REASON_DEVICE_NOT_FOUND, asked, attainable,
                  " online match the filter",
                  filter.ByteSizeLong() == 0
                      ? ""
                      : " (" + OneLine(filter.ShortDebugString(), 200) + ")",
                  " and are in service")
                .Remedy(
                    "Loosen the filter or ask for fewer; `uiwire devices` "
                    "lists them.");
  } else if (is_capped) {
    error = Error(v1::REASON_DEVICE_LEASED, asked, Quoted(wish.waiter.caller()),
                  " may hold only ", wish.identity->max_leases, " at a time")
                .Remedy("Release a lease, or acquire with a wait.");
  }
  if (!faulty.empty()) {
    const v1::DeviceFault& fault = *faulty[0]->faults().rbegin();
    error.Append(absl::StrCat("; ", faulty[0]->serial(),
                              " is faulty: ", fault.message()));
    if (attainable < wish.waiter.min_count() && !fault.remedy().empty())
      error.Remedy(fault.remedy());
  }
  return error.Detail("matching_count", matching).Detail("free_count", free);
}

std::map<std::string, int> HeldByCaller(
    const google::protobuf::RepeatedPtrField<v1::Lease>& leases,
    const google::protobuf::RepeatedPtrField<v1::DeviceInfo>& earlier) {
  absl::flat_hash_set<absl::string_view> were_free;
  for (const v1::DeviceInfo& device : earlier) {
    if (IsIdle(device) && device.state() == v1::DEVICE_STATE_ONLINE)
      were_free.insert(device.qualified_name());
  }
  std::map<std::string, int> held;
  for (const v1::Lease& lease : leases) {
    if (!were_free.contains(lease.qualified_name())) ++held[lease.caller()];
  }
  return held;
}

std::vector<Share> Assign(
    const std::vector<Wish>& wishes,
    const google::protobuf::RepeatedPtrField<v1::DeviceInfo>& devices,
    std::map<std::string, int> held) {
  // One phone can be on both USB and Wi-Fi, so each is known by its key.
  std::vector<std::pair<const v1::DeviceInfo*, std::string>> ordered;
  absl::flat_hash_set<std::string> unclaimed;
  int least_urgent = INT_MAX;
  for (const v1::DeviceInfo* device : InOrderOfUse(devices)) {
    if (device->has_holder())
      least_urgent = std::min(least_urgent, device->holder().priority());
    ordered.emplace_back(device, DeviceKey(*device));
    if (IsIdle(*device) && device->state() == v1::DEVICE_STATE_ONLINE)
      unclaimed.insert(ordered.back().second);
  }
  for (const Wish& wish : wishes) {
    if (wish.taking.empty()) continue;
    for (const auto& [device, key] : ordered) {
      if (IsAmong(*device, wish.taking))
        held[wish.waiter.caller()] += unclaimed.erase(key);
    }
  }

  std::vector<Share> shares(wishes.size());
  for (size_t i = 0; i < wishes.size(); ++i) {
    const Wish& wish = wishes[i];
    Share& share = shares[i];
    const int fewest = wish.waiter.min_count();
    int& holds = held[wish.waiter.caller()];
    const int room = wish.identity->max_leases - holds;
    share.is_capped = room < fewest;
    if (!wish.taking.empty() || (unclaimed.empty() && !wish.needs_counts &&
                                 wish.waiter.priority() <= least_urgent))
      continue;
    absl::flat_hash_set<absl::string_view> seen;
    for (const auto& [device, key] : ordered) {
      if (!wish.Fits(*device)) continue;
      share.connecting += device->state_detail() == "connecting";
      if (device->state() != v1::DEVICE_STATE_ONLINE ||
          !seen.insert(key).second)
        continue;
      ++share.matching;
      share.nearly_free += !device->has_holder() && !IsIdle(*device) &&
                           (!Hangs(*device) || wish.TakesWithFault(*device));
      if (!device->faults().empty()) {
        if (!device->has_holder()) share.faulty.push_back(device);
        if (!wish.TakesWithFault(*device)) continue;
      }
      ++share.attainable;
      if (unclaimed.contains(key)) share.devices.push_back(device);
      share.kept += IsIdle(*device) && !unclaimed.contains(key);
    }
    share.free = share.devices.size();
    const bool is_served = !share.is_capped && share.free >= fewest;
    if (is_served)
      share.devices.resize(std::min({share.free, wish.waiter.count(), room}));
    // What a request could use is kept for it, as is its caller's allowance, or
    // a large one would starve.
    if (share.attainable >= fewest) {
      holds += is_served ? share.devices.size() : fewest;
      for (const v1::DeviceInfo* device : share.devices) {
        if (!share.is_capped) unclaimed.erase(DeviceKey(*device));
      }
    }
    if (!is_served) share.devices.clear();
  }
  return shares;
}

}  // namespace uiwire::service
