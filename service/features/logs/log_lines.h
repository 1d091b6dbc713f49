#pragma once

#include "service/drivers/logs.h"

namespace uiwire::service {

// One line of text, with the time in UTC.
std::string FormatLogLine(const LogLine& line);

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
