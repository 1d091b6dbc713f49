#include "service/base/clock.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace uiwire::service {
namespace {

template <typename Message>
Message SplitSeconds(Duration duration) {
  Message message;
  message.set_seconds(duration / 1s);
  message.set_nanos(std::chrono::nanoseconds(duration % 1s).count());
  return message;
}

}  // namespace

const Clock& Clock::System() {
  static const Clock& system = *new Clock;
  return system;
}

Duration FromProto(const google::protobuf::Duration& duration) {
  constexpr int64_t kCentury = int64_t{100} * 365 * 24 * 3600;
  return std::chrono::seconds(
             std::clamp<int64_t>(duration.seconds(), -kCentury, kCentury)) +
         std::chrono::nanoseconds(duration.nanos());
}

google::protobuf::Duration ToProto(Duration duration) {
  return SplitSeconds<google::protobuf::Duration>(duration);
}

google::protobuf::Timestamp ToProto(WallTime time) {
  return SplitSeconds<google::protobuf::Timestamp>(time.time_since_epoch());
}

WallTime FromProto(const google::protobuf::Timestamp& time) {
  constexpr int64_t kYear2200 = 7'258'118'400;
  return WallTime(
      std::chrono::seconds(std::clamp<int64_t>(time.seconds(), 0, kYear2200)) +
      std::chrono::nanoseconds(time.nanos()));
}

std::string FormatSeconds(Duration duration) {
  const int64_t millis =
      std::chrono::round<std::chrono::milliseconds>(duration).count();
  const int64_t shown = millis < 1000 ? millis : (millis + 5) / 10 * 10;
  return absl::StrCat(shown / 1e3, "s");
}

}  // namespace uiwire::service
