
#include <future>
#include <vector>

#include "service/drivers/android/parts.h"
#include "service/drivers/android/state/state_parsers.h"
#include "service/drivers/state_reader.h"

namespace uiwire::service {
namespace {

using PartOfState = absl::StatusOr<v1::ReadStateResponse>;

template <typename State>
PartOfState ReadWith(const AdbSession& adb, const char* command,
                     absl::StatusOr<State> (*parse)(absl::string_view),
                     State* (v1::ReadStateResponse::*field)()) {
  ASSIGN_OR_RETURN(const adb::CommandResult result, adb.Query(command));
  v1::ReadStateResponse part;
  ASSIGN_OR_RETURN(*(part.*field)(), parse(result.out + "\n" + result.err));
  return part;
}

PartOfState ReadSection(const AdbSession& adb, int section) {
  using Reply = v1::ReadStateResponse;
  switch (section) {
    case v1::STATE_SECTION_BATTERY:
      return ReadWith(adb, kBatteryCommand, ParseBattery,
                      &Reply::mutable_battery);
    case v1::STATE_SECTION_NETWORK:
      return ReadWith(adb, kNetworkCommand, ParseNetwork,
                      &Reply::mutable_network);
    case v1::STATE_SECTION_STORAGE:
      return ReadWith(adb, kStorageCommand, ParseStorage,
                      &Reply::mutable_storage);
    case v1::STATE_SECTION_DISPLAY:
      return ReadWith(adb, kDisplayCommand, ParseDisplay,
                      &Reply::mutable_display);
    case v1::STATE_SECTION_AUDIO:
      return ReadWith(adb, kAudioCommand, ParseAudio, &Reply::mutable_audio);
    case v1::STATE_SECTION_LOCATION:
      return ReadWith(adb, kLocationCommand, ParseLocation,
                      &Reply::mutable_location);
    case v1::STATE_SECTION_FLASHLIGHT:
      return ReadWith(adb, kFlashlightCommand, ParseFlashlight,
                      &Reply::mutable_flashlight);
    case v1::STATE_SECTION_NOTIFICATIONS:
      return ReadWith(adb, kNotificationsCommand, ParseNotifications,
                      &Reply::mutable_notifications);
    default:
      return InvalidField("sections", "holds no section");
  }
}

class DumpsysReader final : public StateReader {
 public:
  explicit DumpsysReader(AdbSession adb) : adb_(std::move(adb)) {}

  // All at once, so that a service that hangs costs only its own section.
  absl::StatusOr<v1::ReadStateResponse> Read(
      const std::set<int>& sections) override {
    // A phone that is out of reach fails the call, and not each section.
    RETURN_IF_ERROR(adb_.Query("true").status());
    std::vector<std::pair<int, std::future<PartOfState>>> parts;
    parts.reserve(sections.size());
    for (const int section : sections)
      parts.emplace_back(
          section, std::async(std::launch::async, ReadSection, adb_, section));
    v1::ReadStateResponse state;
    for (auto& [section, future] : parts) {
      const PartOfState part = future.get();
      if (part.ok()) {
        state.MergeFrom(*part);
        continue;
      }
      v1::StateProblem& problem = *state.add_problems();
      problem.set_section(static_cast<v1::StateSection>(section));
      problem.set_reason(ReasonOf(part.status()));
      problem.set_message(std::string(part.status().message()));
    }
    return state;
  }

 private:
  const AdbSession adb_;
};

}  // namespace

std::shared_ptr<StateReader> AndroidStateReader(const AdbSession& adb) {
  return std::make_shared<DumpsysReader>(adb);
}

}  // namespace uiwire::service
