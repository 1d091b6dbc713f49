#pragma once

#include <string>
#include <vector>

#include "service/drivers/android/adb_session.h"

namespace uiwire::service {

// For each of `paths`, from `folder`, whether the phone's grep said that it
// lacks `text`. Where grep fails, is silent or finds a file binary, that is
// false.
std::vector<bool> RuleOutWithGrep(const AdbSession& adb,
                                  const std::string& folder,
                                  const std::vector<std::string>& paths,
                                  absl::string_view text, bool ignore_case);

}  // namespace uiwire::service
