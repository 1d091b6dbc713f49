#include "service/features/leases/lease_handler.h"

#include "absl/strings/match.h"
#include "service/base/validation.h"

namespace uiwire::service {
namespace {

constexpr DurationRule kLeaseTtl = {kUsualLeaseTtl, 1s, 24 * 60min};

Journal::Change SaveLease(const HeldLease& held) {
  return [held](Database& database) {
    return database.Run("INSERT OR REPLACE INTO leases VALUES (?, ?, ?, ?)",
                        {held.lease.qualified_name(), held.lease.lease_id(),
                         ToMillis(held.ttl), held.lease.SerializeAsString()});
  };
}

absl::StatusOr<LeaseTable::LeaseRequest> CheckLeaseRequest(
    const v1::AcquireLeaseRequest& request, const CallContext& caller) {
  const std::string path;
  LeaseTable::LeaseRequest wanted = {.identity = caller.identity(),
                                     .filter = request.filter(),
                                     .owner = request.owner()};
  ASSIGN_OR_RETURN(wanted.count,
                   CHECKED_NUMBER(path, request, count, 1, 1, 1000));
  ASSIGN_OR_RETURN(wanted.ttl, CHECKED_DURATION(path, request, ttl, kLeaseTtl));
  ASSIGN_OR_RETURN(const Duration wait,
                   CHECKED_DURATION(path, request, wait, {0s, 0s, 60min}));
  wanted.give_up_at = caller.arrived() + wait;
  if (request.owner().size() > 256)
    return InvalidField("owner", "is over 256 bytes");
  if (request.filter().serials_size() > 1000)
    return InvalidField("filter.serials", "has over 1000 names");
  return wanted;
}

absl::StatusOr<v1::AcquireLeaseResponse> CountsIn(const absl::Status& shortage,
                                                  bool key_in_use) {
  const auto details = Error(shortage).detail().details();
  if (!details.contains("free_count")) return shortage;
  v1::AcquireLeaseResponse counts;
  counts.set_matching_count(std::stoi(details.at("matching_count")));
  counts.set_free_count(std::stoi(details.at("free_count")));
  counts.set_key_in_use(key_in_use);
  return counts;
}

}  // namespace

LeaseHandler::LeaseHandler(Registry& registry, Journal& journal, KeyTable& keys,
                           bool require_key)
    : registry_(registry),
      journal_(journal),
      keys_(keys),
      require_key_(require_key) {}

absl::Status LeaseHandler::Load() {
  registry_.OnChange([this] { leases_.Reevaluate(); });
  return journal_.Read([&](Database& database) {
    return database.Run("SELECT ttl_ms, lease FROM leases", {},
                        [&](const Database::Row& row) {
                          HeldLease held = {.ttl = row.Number(0) * 1ms};
                          if (held.lease.ParseFromString(row.Bytes(1)))
                            leases_.Restore(held);
                        });
  });
}

absl::StatusOr<v1::ListDevicesResponse> LeaseHandler::List(
    const Identity& viewer) const {
  ASSIGN_OR_RETURN(v1::ListDevicesResponse list, registry_.List());
  auto& devices = *list.mutable_devices();
  devices.erase(std::remove_if(devices.begin(), devices.end(),
                               [&](const v1::DeviceInfo& device) {
                                 return !viewer.MayUse(device);
                               }),
                devices.end());
  const std::map<std::string, v1::Lease> holders = leases_.Holders();
  for (v1::DeviceInfo& device : devices) {
    const auto holder = holders.find(device.qualified_name());
    if (holder != holders.end()) *device.mutable_holder() = holder->second;
  }
  return list;
}

void LeaseHandler::Run(const v1::ListDevicesRequest&, CallContextPtr caller,
                       Done<v1::ListDevicesResponse> done) {
  done(List(*caller->identity()));
}

void LeaseHandler::Run(const v1::GetDeviceRequest& request,
                       CallContextPtr caller,
                       Done<v1::GetDeviceResponse> done) {
  const absl::StatusOr<Device*> device =
      registry_.Resolve(request.serial(), *caller->identity());
  if (!device.ok()) return done(device.status());
  registry_.Describe(**device, [this, done, name = (*device)->qualified_name](
                                   v1::GetDeviceResponse facts) {
    const v1::ListDevicesResponse list =
        List().value_or(v1::ListDevicesResponse());
    for (const v1::DeviceInfo& info : list.devices()) {
      if (info.qualified_name() == name) *facts.mutable_device() = info;
    }
    if (!facts.has_device())
      return done(
          Error(v1::REASON_DEVICE_NOT_FOUND, name, " was just unplugged"));
    done(std::move(facts));
  });
}

void LeaseHandler::Admit(const v1::AcquireLeaseRequest& request,
                         CallContextPtr caller,
                         const Done<v1::AcquireLeaseResponse>& done,
                         const Starter& start) {
  const absl::StatusOr<LeaseTable::LeaseRequest> wanted =
      CheckLeaseRequest(request, *caller);
  if (!wanted.ok()) return done(wanted.status());
  const Identity& identity = *caller->identity();
  for (const std::string& name : request.filter().serials()) {
    if (!identity.MayUse(name.substr(0, name.find_first_of("@#")), name) &&
        !registry_.Resolve(name, identity).ok() &&
        std::ranges::none_of(identity.devices, [&](const std::string& granted) {
          return absl::StartsWith(granted, name + "@");
        })) {
      return done(identity.RefuseDevice(name));
    }
  }
  if (absl::Status s = CheckKey(request.idempotency_key(),
                                require_key_ && !request.dry_run());
      !s.ok())
    return done(s);
  if (request.idempotency_key().empty())
    return start(*wanted, caller, nullptr, false);
  v1::AcquireLeaseRequest plain = request;
  plain.mutable_filter();  // An empty filter and none are the same request.
  plain.clear_dry_run();
  // Unlike a task it stops with its callers, or it would take phones for
  // nobody.
  KeyTable::Claim claim = {
      .key = request.idempotency_key(),
      .hash = keys_.Hash(plain),
      .caller = caller,
      .needs_a_caller = true,
      .on_first =
          [start, wanted = *wanted](const KeyTable::RunPtr& run) {
            start(wanted, run->context, run, false);
          },
      .on_replay = ParsingReplay(done)};
  if (request.dry_run())
    claim.on_absent = [start, wanted = *wanted, caller](bool in_use) {
      start(wanted, caller, nullptr, in_use);
    };
  keys_.Admit(std::move(claim));
}

void LeaseHandler::Run(const v1::AcquireLeaseRequest& request,
                       CallContextPtr caller,
                       Done<v1::AcquireLeaseResponse> done) {
  Admit(request, std::move(caller), done,
        [this, done, dry_run = request.dry_run()](
            LeaseTable::LeaseRequest wanted, const CallContextPtr& context,
            const KeyTable::RunPtr& run, bool key_in_use) {
          if (!dry_run) return Acquire(std::move(wanted), context, run, done);
          // A wanted that nothing can meet is told what there is.
          wanted.count = SIZE_MAX;
          wanted.give_up_at = Now();
          Acquire(std::move(wanted), context, nullptr,
                  [=](const auto& refused) {
                    done(CountsIn(refused.status(), key_in_use));
                  });
        });
}

void LeaseHandler::AcquireThrough(const v1::AcquireLeaseRequest& request,
                                  CallContextPtr caller, Acquirer acquire,
                                  Done<v1::AcquireLeaseResponse> done) {
  Admit(request, std::move(caller), done,
        [this, done, acquire = std::move(acquire)](
            const LeaseTable::LeaseRequest&, const CallContextPtr& context,
            const KeyTable::RunPtr& run, bool) {
          if (!run) return acquire(context, done);
          acquire(
              context,
              [this, done,
               run](const absl::StatusOr<v1::AcquireLeaseResponse>& outcome) {
                journal_.Write(
                    {keys_.Settle(run, outcome.ok()
                                           ? std::optional(Serialized(outcome))
                                           : std::nullopt)},
                    Journal::Safety::kSurvivesPowerLoss,
                    [this, done, run, outcome](const absl::Status& written) {
                      keys_.Finish(
                          run, Serialized(outcome),
                          /*keep_in_memory=*/outcome.ok() && !written.ok());
                      done(outcome);
                    });
              });
        });
}

void LeaseHandler::Acquire(LeaseTable::LeaseRequest wanted,
                           const CallContextPtr& context,
                           const KeyTable::RunPtr& run,
                           Done<v1::AcquireLeaseResponse> done) {
  std::unique_lock lock(mutex_);
  const absl::Status closed = closed_;
  if (closed.ok()) acquiring_.insert(context);
  lock.unlock();
  if (!closed.ok()) return Record(closed, run, done);
  wanted.done = [this, context, run,
                 done](const absl::StatusOr<std::vector<HeldLease>>& granted) {
    Record(granted, run, done);
    const std::lock_guard ending(mutex_);
    acquiring_.erase(context);
  };
  const uint64_t number = leases_.Acquire(std::move(wanted));
  context->OnStop([this, number](const absl::Status& why) {
    leases_.Withdraw(number, why);
  });
}

void LeaseHandler::Record(const absl::StatusOr<std::vector<HeldLease>>& granted,
                          const KeyTable::RunPtr& run,
                          const Done<v1::AcquireLeaseResponse>& done) {
  const auto finish =
      [this, run,
       done](const absl::StatusOr<v1::AcquireLeaseResponse>& outcome) {
        if (run)
          keys_.Finish(run, Serialized(outcome), /*keep_in_memory=*/false);
        done(outcome);
      };
  if (!granted.ok()) return finish(granted.status());
  v1::AcquireLeaseResponse response;
  std::vector<Journal::Change> changes;
  for (const HeldLease& held : *granted) {
    *response.add_leases() = held.lease;
    changes.push_back(SaveLease(held));
  }
  // With the key in the same transaction, no crash can leave a lease whose
  // holder cannot learn its id.
  if (run) changes.push_back(keys_.Settle(run, response.SerializeAsString()));
  journal_.Write(std::move(changes), Journal::Safety::kSurvivesPowerLoss,
                 [this, response, finish](const absl::Status& written) {
                   if (written.ok()) return finish(response);
                   for (const v1::Lease& lease : response.leases())
                     leases_.Release(lease.lease_id());
                   finish(written);
                 });
}

absl::Status LeaseHandler::CheckLeaseId(const std::string& id,
                                        const CallContext& caller) const {
  if (id.empty()) return InvalidField("lease_id", "is required");
  return leases_.CheckAccess(id, *caller.identity());
}

void LeaseHandler::Run(const v1::RenewLeaseRequest& request,
                       CallContextPtr caller,
                       Done<v1::RenewLeaseResponse> done) {
  if (absl::Status s = CheckLeaseId(request.lease_id(), *caller); !s.ok())
    return done(s);
  const absl::StatusOr<Duration> ttl =
      CHECKED_DURATION("", request, ttl, kLeaseTtl);
  if (!ttl.ok()) return done(ttl.status());
  const absl::StatusOr<HeldLease> held =
      leases_.Renew(request.lease_id(),
                    request.has_ttl() ? std::optional(*ttl) : std::nullopt);
  if (!held.ok()) return done(held.status());
  // By id, so that a renewal that lost a race with a release brings nothing
  // back.
  const Journal::Change update = [held = *held](Database& database) {
    return database.Run("UPDATE leases SET ttl_ms = ?, lease = ? WHERE id = ?",
                        {ToMillis(held.ttl), held.lease.SerializeAsString(),
                         held.lease.lease_id()});
  };
  // A full disk is no reason to take a phone from a job that is running.
  journal_.Write({update}, Journal::Safety::kSurvivesCrash,
                 [lease = held->lease, done](const absl::Status&) {
                   v1::RenewLeaseResponse response;
                   *response.mutable_lease() = lease;
                   done(std::move(response));
                 });
}

void LeaseHandler::Run(const v1::ReleaseLeaseRequest& request,
                       CallContextPtr caller,
                       Done<v1::ReleaseLeaseResponse> done) {
  if (absl::Status s = CheckLeaseId(request.lease_id(), *caller); !s.ok())
    return done(s);
  v1::ReleaseLeaseResponse response;
  response.set_released(leases_.Release(request.lease_id()));
  journal_.Write({[id = request.lease_id()](Database& database) {
                   return database.Run("DELETE FROM leases WHERE id = ?", {id});
                 }},
                 Journal::Safety::kSurvivesCrash,
                 [response, done](const absl::Status&) { done(response); });
}

void LeaseHandler::Run(const v1::ListLeasesRequest&, CallContextPtr caller,
                       Done<v1::ListLeasesResponse> done) {
  v1::ListLeasesResponse list;
  for (const auto& [name, lease] : leases_.Holders()) {
    if (caller->identity()->MayUse(lease)) *list.add_leases() = lease;
  }
  done(std::move(list));
}

void LeaseHandler::Watch(const v1::WatchDevicesRequest&,
                         const CallContextPtr& caller,
                         std::shared_ptr<DeviceFeed> feed) {
  const std::lock_guard lock(mutex_);
  if (!closed_.ok()) return feed->Close(closed_);
  PublishChangesLocked();
  feed->Widen(published_.size());
  v1::WatchDevicesResponse message;
  for (const auto& [name, device] : published_) {
    *message.mutable_device() = device;
    if (caller->identity()->MayUse(device)) feed->Push(message);
  }
  message.set_synced(true);
  feed->Push(message);
  watches_.emplace_back(caller->identity(), std::move(feed));
}

void LeaseHandler::PublishChanges() {
  const std::lock_guard lock(mutex_);
  if (!watches_.empty()) PublishChangesLocked();
}

void LeaseHandler::PublishChangesLocked() {
  std::erase_if(watches_,
                [](const auto& watch) { return watch.second->closed(); });
  std::map<std::string, v1::DeviceInfo> gone = std::exchange(published_, {});
  v1::WatchDevicesResponse message;
  const auto tell = [&](const v1::DeviceInfo& about) {
    for (const auto& [viewer, feed] : watches_) {
      if (viewer->MayUse(about)) feed->Push(message);
    }
  };
  const v1::ListDevicesResponse list =
      List().value_or(v1::ListDevicesResponse());
  for (const v1::DeviceInfo& device : list.devices()) {
    published_[device.qualified_name()] = device;
    const auto before = gone.extract(device.qualified_name());
    if (before &&
        before.mapped().SerializeAsString() == device.SerializeAsString())
      continue;
    *message.mutable_device() = device;
    tell(device);
  }
  for (const auto& [name, device] : gone) {
    *message.mutable_removed() = device;
    tell(device);
  }
}

void LeaseHandler::Close(const absl::Status& why) {
  std::unique_lock lock(mutex_);
  closed_ = why;
  for (const auto& [viewer, feed] : watches_) feed->Close(why);
  const absl::flat_hash_set<CallContextPtr> waiting = acquiring_;
  lock.unlock();
  for (const CallContextPtr& context : waiting) context->Stop(why);
}

}  // namespace uiwire::service
