#include "service/drivers/android/state/read_state.h"

#include <future>
#include <vector>

#include "service/drivers/android/state/state_parsers.h"

namespace uiwire::service {
namespace {

using PartOfState = absl::StatusOr<v1::ReadStateResponse>;

template <typename State>
PartOfState ReadWith(const ShellSession& shell, const char* command,
                     absl::StatusOr<State> (*parse)(absl::string_view),
                     State* (v1::ReadStateResponse::*field)()) {
  ASSIGN_OR_RETURN(const adb::CommandResult result, shell.Query(command));
  v1::ReadStateResponse part;
  ASSIGN_OR_RETURN(*(part.*field)(), parse(result.out + "\n" + result.err));
  return part;
}

PartOfState ReadSection(const ShellSession& shell, int section) {
  using Reply = v1::ReadStateResponse;
  switch (section) {
    case v1::STATE_SECTION_BATTERY:
      return ReadWith(shell, kBatteryCommand, ParseBattery,
                      &Reply::mutable_battery);
    case v1::STATE_SECTION_NETWORK:
      return ReadWith(shell, kNetworkCommand, ParseNetwork,
                      &Reply::mutable_network);
    case v1::STATE_SECTION_STORAGE:
      return ReadWith(shell, kStorageCommand, ParseStorage,
                      &Reply::mutable_storage);
    case v1::STATE_SECTION_DISPLAY:
      return ReadWith(shell, kDisplayCommand, ParseDisplay,
                      &Reply::mutable_display);
    case v1::STATE_SECTION_AUDIO:
      return ReadWith(shell, kAudioCommand, ParseAudio, &Reply::mutable_audio);
    case v1::STATE_SECTION_LOCATION:
      return ReadWith(shell, kLocationCommand, ParseLocation,
                      &Reply::mutable_location);
    case v1::STATE_SECTION_FLASHLIGHT:
      return ReadWith(shell, kFlashlightCommand, ParseFlashlight,
                      &Reply::mutable_flashlight);
    default:
      return InvalidField("sections", "holds no section");
  }
}

}  // namespace

absl::StatusOr<v1::ReadStateResponse> ReadState(const ShellSession& shell,
                                                const std::set<int>& sections) {
  RETURN_IF_ERROR(shell.Sdk().status());
  std::vector<std::pair<int, std::future<PartOfState>>> parts;
  parts.reserve(sections.size());
  for (const int section : sections)
    parts.emplace_back(
        section, std::async(std::launch::async, ReadSection, shell, section));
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

}  // namespace uiwire::service
