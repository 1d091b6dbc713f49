#pragma once

#include <set>

#include "service/calls/shell_call.h"
#include "uiwire/v1/state.pb.h"

namespace uiwire::service {

// Asks for all at once, so that a service that hangs costs only its own
// section. Fails only if the phone cannot be reached at all.
absl::StatusOr<v1::ReadStateResponse> ReadState(const ShellSession& shell,
                                                const std::set<int>& sections);

}  // namespace uiwire::service
