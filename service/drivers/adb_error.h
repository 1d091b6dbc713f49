#pragma once

#include "absl/status/status.h"

namespace uiwire::service {

// Turns an error of the adb library, from a read, into one for callers.
absl::Status FromAdb(const absl::Status& status);

// The same for input: OUTCOME_UNKNOWN if it may have reached the device.
absl::Status FromAdbInput(const absl::Status& status);

}  // namespace uiwire::service
