#include "adb/tracker.h"

#include <algorithm>
#include <utility>

#include "adb/failure.h"
#include "adb/server.h"

namespace uiwire::adb {
namespace {

constexpr std::chrono::milliseconds kRedialPause{200};
constexpr std::chrono::seconds kAnswerLimit{5};
constexpr std::chrono::seconds kRecheckPause{1};
constexpr std::chrono::seconds kRecheckFor{30};

bool AnyOffline(const std::vector<ListedDevice>& devices) {
  return std::ranges::any_of(devices, [](const ListedDevice& device) {
    return device.state == "offline" || device.state == "authorizing" ||
           device.state == "connecting";
  });
}

}  // namespace

Tracker::Tracker(Endpoint server,
                 std::function<void(const DeviceList&)> on_list)
    : server_(std::move(server)), on_list_(std::move(on_list)) {
  thread_ = std::thread([this] {
    while (true) {
      const absl::Status lost = Follow();
      if (FailureOf(lost) == Failure::kInterrupted) return;
      on_list_(lost);
      if (stop_.Wait(After(kRedialPause))) return;
    }
  });
}

Tracker::~Tracker() {
  stop_.Raise();
  thread_.join();
}

absl::Status Tracker::Follow() {
  absl::StatusOr<Socket> socket = OpenHostService(
      server_, "host:track-devices-l", &stop_, After(kAnswerLimit));
  if (!socket.ok() && FailureOf(socket.status()) == Failure::kRefused) {
    socket = OpenHostService(server_, "host:track-devices", &stop_,
                             After(kAnswerLimit));
  }
  if (!socket.ok()) return socket.status();

  std::vector<ListedDevice> devices;
  Deadline recheck_until = Deadline::min();
  while (true) {
    // Some servers push nothing when `offline` turns into `unauthorized`, so
    // for a while after a device shows as offline the list is also asked for.
    const bool recheck = AnyOffline(devices) && After({}) < recheck_until;
    absl::Status pushed =
        socket->Peek(recheck ? After(kRecheckPause) : Deadline::max()).status();
    if (!pushed.ok() && FailureOf(pushed) != Failure::kTimedOut) return pushed;
    if (pushed.ok()) recheck_until = After(kRecheckFor);
    const absl::StatusOr<std::string> text =
        pushed.ok() ? ReadString(*socket, After(kAnswerLimit))
                    : Query(server_, "host:devices-l", After(kAnswerLimit));
    if (!text.ok()) return text.status();
    devices = ParseDeviceList(*text);
    on_list_(devices);
  }
}

}  // namespace uiwire::adb
