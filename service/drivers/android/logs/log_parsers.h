#pragma once

#include <set>

#include "service/drivers/logs.h"

namespace uiwire::service {

// Skips headings, errors and anything else that is no entry.
LogLines ParseLog(absl::string_view output);

// The filters that leave logcat only the lines that FindCrashes() reads.
inline constexpr char kCrashFilters[] =
    "AndroidRuntime:E libc:F DEBUG:F ActivityManager:E '*:S'";
std::vector<Crash> FindCrashes(const LogLines& log);

// See Logs::AppFilter. `app_id` is zero for an app that is not installed.
struct AppLines {
  bool operator()(const LogLine& line);

  std::string package;
  int app_id = 0;
  std::set<int> pids;
};

}  // namespace uiwire::service
