#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace uiwire::cli::flow {

using Instant = std::chrono::steady_clock::time_point;

// The time of a run. Tests replace it.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual Instant Now() { return std::chrono::steady_clock::now(); }

  // Returns early once `interrupt` asks for a stop.
  virtual void SleepUntil(Instant time, const std::stop_token& interrupt) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_until(lock, interrupt, time,
                                             [] { return false; });
  }
};

}  // namespace uiwire::cli::flow
