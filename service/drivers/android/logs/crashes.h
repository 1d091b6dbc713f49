#pragma once

#include <string>
#include <vector>
#include "service/drivers/android/logs/logcat.h"

namespace uiwire::service {

struct Crash {
  enum Kind { kException, kNative, kNotResponding } kind;
  int64_t time = 0;  // The phone's.
  std::string process;
  std::vector<std::string> lines;  // The first few that say why.

  bool IsOf(absl::string_view package) const;
};

// The filters that leave logcat only the lines that FindCrashes() reads.
inline constexpr char kCrashFilters[] =
    "AndroidRuntime:E libc:F ActivityManager:E '*:S'";

// The oldest first.
std::vector<Crash> FindCrashes(const std::vector<LogLinePtr>& log);

}  // namespace uiwire::service
