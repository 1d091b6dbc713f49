#include "adb/transport.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "adb/failure.h"
#include "adb/server.h"

namespace uiwire::adb {
namespace {

// A longer request to an old device aborts the whole adb server.
constexpr size_t kSafeServiceSize = 4095;

absl::StatusOr<Socket> Select(const Transport& device, Deadline deadline) {
  return OpenHostService(device.server,
                         device.id != 0
                             ? absl::StrCat("host:transport-id:", device.id)
                             : absl::StrCat("host:transport:", device.serial),
                         device.interrupt, deadline);
}

}  // namespace

absl::StatusOr<Socket> Transport::Open(absl::string_view service,
                                       Deadline deadline) const {
  if (service.size() > kSafeServiceSize) {
    const absl::StatusOr<bool> modern = HasFeature("shell_v2", deadline);
    if (!modern.ok()) return modern.status();
    if (!*modern) {
      return Fail(Failure::kTooLarge,
                  "this device takes commands of at most 4095 bytes");
    }
  }
  absl::StatusOr<Socket> socket = Select(*this, deadline);
  if (!socket.ok()) return socket;
  const absl::Status opened = Request(*socket, service, deadline);
  if (opened.ok()) return socket;
  const Failure failure = FailureOf(opened);
  return failure == Failure::kDeviceOffline || failure == Failure::kTooLarge
             ? opened
             : MarkMayHaveRun(opened);
}

absl::StatusOr<bool> Transport::HasFeature(absl::string_view feature,
                                           Deadline deadline) const {
  absl::StatusOr<Socket> socket = Select(*this, deadline);
  if (!socket.ok()) return socket.status();
  if (absl::Status s = Request(*socket, "host:features", deadline); !s.ok()) {
    if (FailureOf(s) == Failure::kRefused) return false;
    return s;
  }
  const absl::StatusOr<std::string> features = ReadString(*socket, deadline);
  if (!features.ok()) return features.status();
  return absl::StrContains(absl::StrCat(",", *features, ","),
                           absl::StrCat(",", feature, ","));
}

}  // namespace uiwire::adb
