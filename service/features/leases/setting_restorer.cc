#include "service/features/leases/setting_restorer.h"

#include <map>
#include <tuple>

#include "service/base/log.h"
#include "service/calls/input_gate.h"
#include "service/calls/operation.h"
#include "service/storage/tables.h"

namespace uiwire::service {

struct SettingRestorer::State {
  struct Entry {
    SettingRow row;

    int times_ignored = 0;
    bool is_posted = false;
  };

  static auto KeyOf(const SettingRow& row) {
    return std::tuple(row.device, row.kind, row.package);
  }

  explicit State(Journal& journal) : journal(journal) {}

  void Restore(Settings& settings, const SettingRow& row, const Gate& gate) {
    const Setting setting = {static_cast<Setting::Kind>(row.kind),
                             Setting::Saved{row.value}, row.package};
    absl::Status outcome = settings.Check(setting);
    // What could not be read back has no better way of being put back.
    if (outcome.ok()) outcome = settings.Write(setting, gate).status();
    if (!outcome.ok())
      LogWarning(
          "a setting was not put back",
          {{"device", row.device}, {"cause", std::string(outcome.message())}});
    // Setting a value twice does no harm, so an unknown outcome is tried again.
    const v1::Reason reason = ReasonOf(outcome);
    const bool tries_again = IsRetryable(outcome) ||
                             reason == v1::REASON_OUTCOME_UNKNOWN ||
                             reason == v1::REASON_DEVICE_UNAUTHORIZED ||
                             CauseOf(outcome) == Cause::kBooting;
    const MutexLock lock(mutex);
    const auto entry = entries.find(KeyOf(row));
    if (entry == entries.end() || entry->second.row.lease_id != row.lease_id)
      return;
    entry->second.is_posted = false;
    if (tries_again || (reason == v1::REASON_NOT_CONFIRMED &&
                        ++entry->second.times_ignored < 3))
      return;
    entries.erase(entry);
    journal.Write({DeleteSetting(row)}, Journal::Safety::kSurvivesCrash);
  }

  Journal& journal;
  Mutex mutex;
  std::map<std::tuple<std::string, int64_t, std::string>, Entry> entries
      ABSL_GUARDED_BY(mutex);
};

SettingRestorer::SettingRestorer(Registry& registry, Journal& journal)
    : registry_(registry), state_(std::make_shared<State>(journal)) {}

absl::Status SettingRestorer::Load() {
  State& state = *state_;
  return ReadSettings(state.journal, [&](const SettingRow& row) {
    const MutexLock lock(state.mutex);
    state.entries[State::KeyOf(row)] = {row};
  });
}

absl::Status SettingRestorer::Remember(const Call& call,
                                       const Setting& before) {
  const Instant deadline = call.DeadlineAfter(2min);
  RETURN_IF_ERROR(InputGate::Prepare(call, deadline));
  RETURN_IF_ERROR(call.observer->MayChange());
  SettingRow row = {DeviceKey(call.device->qualified_name(),
                              call.device->record().hardware_id.Get()),
                    before.kind, before.package,
                    std::get<Setting::Saved>(before.value).bytes,
                    call.lease_id};
  return AwaitWritten(
      call, deadline, "the setting was left alone, since ", [&](auto written) {
        State& state = *state_;
        const MutexLock lock(state.mutex);
        const auto [entry, is_new] =
            state.entries.try_emplace(State::KeyOf(row));
        if (!is_new) row.value = entry->second.row.value;
        entry->second = {row};
        state.journal.Write({SaveSetting(row)},
                            Journal::Safety::kSurvivesPowerLoss, written);
      });
}

void SettingRestorer::RestoreDue(const LeaseTable& leases) {
  State& state = *state_;
  const MutexLock lock(state.mutex);
  std::optional<std::map<std::string, DevicePtr>> online;
  for (auto& [key, entry] : state.entries) {
    if (entry.is_posted || leases.Get(entry.row.lease_id).ok()) continue;
    if (!online) {
      online.emplace();
      for (const Registry::Online& found : registry_.OnlineDevices()) {
        const HardwareId& id = found.device->record->hardware_id;
        if (!id.is_being_asked())
          (*online)[DeviceKey(found.device->qualified_name, id.Get())] =
              found.device;
      }
    }
    const auto device = online->find(entry.row.device);
    if (device == online->end()) continue;
    // A holder that has begun to change the phone is left alone.
    const std::shared_ptr<DeviceRecord> record = device->second->record;
    const uint64_t used = record->leases_used;
    if (used == record->leases_granted && leases.Holder(*device->second))
      continue;
    entry.is_posted = true;
    const Gate gate = [record, used, name = device->second->qualified_name,
                       key = entry.row.device]() -> absl::Status {
      if (record->leases_used == used &&
          !record->hardware_id.is_being_asked() &&
          DeviceKey(name, record->hardware_id.Get()) == key)
        return absl::OkStatus();
      return Error(v1::REASON_DEVICE_OFFLINE,
                   "it may be another phone now, or another holder's");
    };
    device->second->worker.Post(
        [state = state_, row = entry.row, gate](DeviceConnection& connection) {
          state->Restore(connection.settings(), row, gate);
        });
  }
}

}  // namespace uiwire::service
