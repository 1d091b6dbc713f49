#pragma once

#include "client/cli/flow/phone.h"
#include "client/cli/flow/results.h"

namespace uiwire::cli::flow {

// As much as the phone gives. The log starts at `since`.
Evidence CollectEvidence(Phone& phone, absl::Time since);

}  // namespace uiwire::cli::flow
