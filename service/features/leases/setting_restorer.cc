#include "service/features/leases/setting_restorer.h"

#include <map>
#include <tuple>

#include "absl/strings/match.h"
#include "service/base/log.h"
#include "service/calls/input_gate.h"
#include "service/calls/operation.h"
#include "service/storage/tables.h"

namespace uiwire::service {

struct SettingRestorer::State {
  struct Entry {
    SettingRow row;
    bool is_posted = false;
  };
  static auto KeyOf(const SettingRow& row) {
    return std::tuple(row.device, row.kind, row.package);
  }

  explicit State(Journal& journal) : journal(journal) {}

  void Restore(Driver& driver, const SettingRow& row) {
    const input::Setting setting = {static_cast<input::Setting::Kind>(row.kind),
                                    row.value, row.package};
    absl::Status outcome = driver.Check(setting);
    if (outcome.ok())
      outcome = driver.Send(setting, [] { return absl::OkStatus(); });
    if (!outcome.ok())
      LogWarning(
          "a setting was not put back",
          {{"device", row.device}, {"cause", std::string(outcome.message())}});
    // Setting a value twice does no harm, so an unknown outcome is tried again.
    const bool tries_again =
        IsRetryable(outcome) ||
        ReasonOf(outcome) == v1::REASON_OUTCOME_UNKNOWN ||
        ReasonOf(outcome) == v1::REASON_DEVICE_UNAUTHORIZED ||
        absl::StrContains(outcome.message(), "Can't find service");
    const MutexLock lock(mutex);
    const auto entry = entries.find(KeyOf(row));
    if (entry == entries.end() || entry->second.row.lease_id != row.lease_id)
      return;
    entry->second.is_posted = false;
    if (tries_again) return;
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
                                       const input::Setting& before) {
  const Instant deadline = call.DeadlineAfter(2min);
  RETURN_IF_ERROR(InputGate::Prepare(call, deadline));
  RETURN_IF_ERROR(call.check_lease());
  SettingRow row = {DeviceKey(call.device->qualified_name(),
                              call.device->record().hardware_id.Get()),
                    before.kind, before.package, before.value, call.lease_id};
  return AwaitOperation<std::monostate>(
             call, deadline, InputGate::NothingSent(),
             [&](auto saving) {
               State& state = *state_;
               const MutexLock lock(state.mutex);
               const auto [entry, is_new] =
                   state.entries.try_emplace(State::KeyOf(row));
               if (!is_new) row.value = entry->second.row.value;
               entry->second = {row};
               state.journal.Write({SaveSetting(row)},
                                   Journal::Safety::kSurvivesPowerLoss,
                                   [saving](const absl::Status& written) {
                                     if (written.ok())
                                       return saving->Finish(std::monostate());
                                     saving->Finish(Error(written).Prefix(
                                         "the setting was left alone, since "));
                                   });
             })
      .status();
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
    entry.is_posted = true;
    device->second->worker.Post(
        [state = state_, row = entry.row](Driver& driver) {
          state->Restore(driver, row);
        });
  }
}

}  // namespace uiwire::service
