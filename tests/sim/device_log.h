#pragma once

#include <chrono>
#include <deque>
#include <string>
#include "absl/strings/str_split.h"

namespace uiwire::sim {

// Android's log: a ring, from which the oldest lines vanish.
struct DeviceLog {
  struct Line {
    std::string buffer;
    int uid;
    int pid;
    char level;
    std::string tag;
    std::string message;
    int64_t millis = 0;  // Since 1970.
  };

  // Each line of its message is a line of the log.
  void Write(Line entry) {
    entry.millis = std::chrono::system_clock::now().time_since_epoch() /
                   std::chrono::milliseconds(1);
    for (const absl::string_view text : absl::StrSplit(entry.message, '\n')) {
      lines.emplace_back(entry).message = std::string(text);
      if (lines.size() <= 100'000) continue;
      lines.pop_front();
      ++dropped;
    }
  }
  size_t end() const { return dropped + lines.size(); }

  std::deque<Line> lines;
  size_t dropped = 0;
};

}  // namespace uiwire::sim
