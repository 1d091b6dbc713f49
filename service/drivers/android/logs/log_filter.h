#pragma once

#include <set>
#include <string>
#include "service/drivers/android/logs/logcat.h"

namespace uiwire::service {

// Chooses the lines that one watch asked for. It learns an app's processes from
// the log itself, so it must see every line in order. Threads: one at a time.
class LogFilter {
 public:
  explicit LogFilter(const v1::WatchLogsRequest& request)
      : package_(request.package()),
        level_(request.level()),
        tags_(request.tags().begin(), request.tags().end()) {}

  // What the phone says of the app at the start. `app_id` is zero if it is not
  // installed.
  void SetApp(int app_id, std::set<int> pids);

  bool Takes(const LogLine& line);

 private:
  bool IsOfApp(const LogLine& line);

  const std::string package_;
  const v1::LogLevel level_;
  const std::set<std::string> tags_;
  int app_id_ = 0;
  std::set<int> pids_;
};

// Whether `process` is an app's main process, or one of its others.
bool IsProcessOf(absl::string_view process, absl::string_view package);

}  // namespace uiwire::service
