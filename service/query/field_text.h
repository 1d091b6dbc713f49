// Whether a field holds what was typed into it. Fields format their text, so
// equality would refuse too much.
#pragma once

#include "absl/strings/string_view.h"

namespace uiwire::service {

// Whether `after` has all of `typed`, in order and in any case, with nothing
// added but separators, and a prefix such as "+1 " that it had `before`.
bool HoldsOnly(absl::string_view after, absl::string_view typed,
               absl::string_view before);

// Whether `after` is `before` and then `typed`, however it is now formatted.
bool HoldsAppended(absl::string_view after, absl::string_view typed,
                   absl::string_view before);

}  // namespace uiwire::service
