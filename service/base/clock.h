#pragma once

#include <chrono>
#include <string>

#include "google/protobuf/duration.pb.h"
#include "google/protobuf/timestamp.pb.h"
#include "service/base/mutex.h"

namespace uiwire::service {

// Deadlines use the steady clock, so that setting the date moves none.
using Instant = std::chrono::steady_clock::time_point;
using Duration = Instant::duration;
using WallTime = std::chrono::system_clock::time_point;

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using std::chrono_literals::operator""min;

// The time that timeouts, leases and retention follow. This one is the
// system's; tests pass one that they can move. Threads: any.
class Clock {
 public:
  static const Clock& System();
  virtual ~Clock() = default;

  virtual Instant Now() const { return std::chrono::steady_clock::now(); }
  virtual WallTime WallNow() const { return std::chrono::system_clock::now(); }
  // Like any wait on a condition variable, it may return early.
  virtual void WaitUntil(std::condition_variable& changed, MutexLock& lock,
                         Instant when) const {
    changed.wait_until(lock, when);
  }
};

// Saturates at a century either way.
Duration FromProto(const google::protobuf::Duration& duration);
google::protobuf::Duration ToProto(Duration duration);
google::protobuf::Timestamp ToProto(WallTime time);
WallTime FromProto(const google::protobuf::Timestamp& time);

// For people: "0.25s", "10s".
std::string FormatSeconds(Duration duration);

// Since 1970.
inline int64_t ToMicros(WallTime time) {
  return time.time_since_epoch() / std::chrono::microseconds(1);
}

inline int64_t ToMillis(Duration duration) {
  return std::chrono::ceil<std::chrono::milliseconds>(duration).count();
}

}  // namespace uiwire::service
