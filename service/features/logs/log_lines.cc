#include "service/features/logs/log_lines.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "absl/time/time.h"

namespace uiwire::service {

std::string FormatLogLine(const LogLine& line) {
  return absl::StrFormat(
      "%s %5d %5d %c %s: %s\n",
      absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromUnixMillis(line.time),
                       absl::UTCTimeZone()),
      line.pid, line.tid, kLogLevels[line.level], line.tag, line.message);
}

void LogCursor::Advance(const LogLine& line) {
  if (line.time != std::exchange(time_, line.time)) lines_at_time_ = 0;
  ++lines_at_time_;
}

bool LogCursor::Skip(const LogLine& line) {
  if (line.time < time_ || (line.time == time_ && lines_at_time_-- > 0))
    return true;
  *this = LogCursor(-1);
  return false;
}

}  // namespace uiwire::service
