#include "adb/transport.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "adb/failure.h"
#include "adb/server.h"

namespace uiwire::adb {
namespace {

// A longer request to an old device aborts the whole adb server.
constexpr size_t kSafeServiceSize = 4095;

}  // namespace

absl::StatusOr<Socket> Transport::Select(Deadline deadline) const {
  return OpenHostService(server,
                         id != 0 ? absl::StrCat("host:transport-id:", id)
                                 : absl::StrCat("host:transport:", serial),
                         interrupt, deadline);
}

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
  absl::StatusOr<Socket> socket = Select(deadline);
  if (!socket.ok()) return socket;
  const absl::Status opened = Request(*socket, service, deadline);
  if (opened.ok()) return socket;
  const Failure failure = FailureOf(opened);
  return failure == Failure::kDeviceOffline || failure == Failure::kTooLarge
             ? opened
             : MarkMayHaveRun(opened);
}

absl::StatusOr<std::string> Transport::Features(Deadline deadline) const {
  if (const auto known = features ? features->load() : nullptr) return *known;
  absl::StatusOr<Socket> socket = Select(deadline);
  if (!socket.ok()) return socket.status();
  if (absl::Status s = Request(*socket, "host:features", deadline); !s.ok()) {
    if (FailureOf(s) == Failure::kRefused) return "";
    return s;
  }
  absl::StatusOr<std::string> listed = ReadString(*socket, deadline);
  if (features && listed.ok())
    features->store(std::make_shared<const std::string>(*listed));
  return listed;
}

absl::StatusOr<bool> Transport::HasFeature(absl::string_view feature,
                                           Deadline deadline) const {
  const absl::StatusOr<std::string> features = Features(deadline);
  if (!features.ok()) return features.status();
  return absl::StrContains(absl::StrCat(",", *features, ","),
                           absl::StrCat(",", feature, ","));
}

}  // namespace uiwire::adb
