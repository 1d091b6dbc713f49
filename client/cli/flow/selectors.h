// A flow's selectors, as the API's.
#pragma once

#include "client/cli/flow/flow.h"
#include "uiwire/v1/ui.pb.h"

namespace uiwire::cli::flow {

// Whether `keys` say what to look for, and not only how to touch it.
bool NamesAnElement(const Json& keys);

// Throws BadValue. Unless `strict`, the first of several matches will do.
v1::Selector ToSelector(const Json& keys, bool strict);

}  // namespace uiwire::cli::flow
