#pragma once

#include "absl/status/status.h"

namespace uiwire::service {

// The error for an answer of `cmd package` that is not a success.
absl::Status InstallRefused(absl::string_view package,
                            absl::string_view answer);

}  // namespace uiwire::service
