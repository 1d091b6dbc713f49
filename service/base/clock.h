#pragma once

#include <chrono>
#include <string>

#include "google/protobuf/duration.pb.h"
#include "google/protobuf/timestamp.pb.h"

namespace uiwire::service {

// Deadlines use the steady clock, so that setting the date moves none.
using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;
using Duration = Clock::duration;
using WallTime = std::chrono::system_clock::time_point;

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using std::chrono_literals::operator""min;

inline Instant Now() { return Clock::now(); }

// Saturates at a century either way.
Duration FromProto(const google::protobuf::Duration& duration);
google::protobuf::Duration ToProto(Duration duration);
google::protobuf::Timestamp ToProto(WallTime time);
WallTime FromProto(const google::protobuf::Timestamp& time);

// For people: "0.25s", "10s".
std::string FormatSeconds(Duration duration);

inline int64_t ToMillis(Duration duration) {
  return std::chrono::ceil<std::chrono::milliseconds>(duration).count();
}

}  // namespace uiwire::service
