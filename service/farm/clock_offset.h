#pragma once

#include <algorithm>
#include <atomic>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "service/base/clock.h"

namespace uiwire::service {

// How far another node's clock is ahead of ours, so that it can tell how long a
// call took to reach it. It is zero until a reply proves that wrong.
// Threads: any.
class ClockOffset {
 public:
  static constexpr char kTrailer[] = "uiwire-clock";

  // The trailer's value, for a call that this node got at `received` and ends
  // now.
  static std::string Report(WallTime received) {
    return absl::StrCat(ToMicros(received), " ",
                        ToMicros(std::chrono::system_clock::now()));
  }

  // The other node got the call after `sent`, and ended it before `answered`.
  void Learn(WallTime sent, absl::string_view report, WallTime answered) {
    const std::pair<absl::string_view, absl::string_view> times =
        absl::StrSplit(report, ' ');
    int64_t received = 0;
    int64_t ended = 0;
    if (!absl::SimpleAtoi(times.first, &received) ||
        !absl::SimpleAtoi(times.second, &ended))
      return;
    micros_ = std::min(std::max(micros_.load(), ended - ToMicros(answered)),
                       received - ToMicros(sent));
  }

  // One of our times, in microseconds by the other node's clock.
  int64_t ToTheirs(WallTime time) const { return ToMicros(time) + micros_; }

 private:
  std::atomic<int64_t> micros_ = 0;
};

}  // namespace uiwire::service
