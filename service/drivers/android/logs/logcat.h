#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>
#include "service/drivers/device_shell.h"
#include "uiwire/v1/device.pb.h"

namespace uiwire::service {

// Times on a phone are in milliseconds since 1970, by its own clock.

struct LogLine {
  int64_t time = 0;
  std::optional<int> uid;  // Unset if logcat gave a name, or nothing.
  int pid = 0;
  int tid = 0;
  v1::LogLevel level = v1::LOG_LEVEL_UNSPECIFIED;
  std::string tag;
  std::string message;
};
using LogLinePtr = std::shared_ptr<const LogLine>;

// Null for a heading, an error or anything else that is no entry.
LogLinePtr ParseLogLine(absl::string_view line);
std::vector<LogLinePtr> ParseLog(absl::string_view output);
// As logcat would, with the time in UTC.
std::string FormatLogLine(const LogLine& line);

// It follows the log unless `options` has -d.
std::string LogcatCommand(absl::string_view options);
// The option for the entries from `time` on.
std::string LogcatFrom(int64_t time);

// What the phone has now.
absl::StatusOr<std::vector<LogLinePtr>> ReadLog(const DeviceShell& shell,
                                                absl::string_view options,
                                                Instant deadline);
absl::StatusOr<int64_t> ReadPhoneTime(const DeviceShell& shell,
                                      Instant deadline);

// A place in a log, for dropping what a second read repeats.
class LogCursor {
 public:
  explicit LogCursor(int64_t time = 0) : time_(time) {}

  int64_t time() const { return time_; }
  void Advance(const LogLine& line);
  // For each line of a second read in turn: whether the first had it.
  bool Skip(const LogLine& line);

 private:
  int64_t time_;
  int lines_at_time_ = 0;
};

}  // namespace uiwire::service
