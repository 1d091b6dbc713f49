#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace uiwire::adb {

// The cause of an error from this library.
enum class Failure {
  kServerUnreachable,
  kDeviceNotFound,
  kDeviceOffline,
  kUnauthorized,
  kNoUsbPermission,
  kRefused,      // The device does not offer that service or port.
  kFileRefused,  // A file cannot be read or written. The message says why.
  kLinkLost,     // The stream ended early.
  kTimedOut,
  kInterrupted,
  kTooLarge,
  kProtocol,  // The peer's bytes make no sense.
};

absl::Status Fail(Failure failure, absl::string_view message);

// The error for the text of an adb server's FAIL reply.
absl::Status FailFromServer(absl::string_view text);

// kProtocol for a status that did not come from Fail().
Failure FailureOf(const absl::Status& status);

// Marks an error as having come after a command left for the device. Without
// the mark, the command certainly did not run.
absl::Status MarkMayHaveRun(absl::Status status);
bool MayHaveRun(const absl::Status& status);

}  // namespace uiwire::adb
