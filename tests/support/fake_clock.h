#pragma once

#include <atomic>

#include "service/base/clock.h"

namespace uiwire::service::test {

// Runs with the system's clock, so that polling goes on, and jumps when told.
class FakeClock final : public Clock {
 public:
  void Advance(Duration time) { skipped_ += time.count(); }

  Instant Now() const override { return Clock::Now() + Duration(skipped_); }
  WallTime WallNow() const override {
    return Clock::WallNow() + Duration(skipped_);
  }
  // In short steps, so that a jump needs no list of who is waiting.
  void WaitUntil(std::condition_variable& changed, MutexLock& lock,
                 Instant when) const override {
    changed.wait_for(lock, std::min<Duration>(when - Now(), 2ms));
  }

 private:
  std::atomic<Duration::rep> skipped_ = 0;
};

}  // namespace uiwire::service::test
