#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include "tests/support/matchers.h"

namespace uiwire::service::test {

// A fake's state, which a test changes and waits on.
template <typename State>
class Watched {
 public:
  template <typename Use>
  auto With(Use use) {
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
    return use(state_);
  }

  void WaitUntil(const std::function<bool(State&)>& holds) {
    std::unique_lock lock(mutex_);
    ASSERT_TRUE(changed_.wait_for(lock, 60s, [&] { return holds(state_); }));
  }

 protected:
  std::mutex mutex_;
  std::condition_variable changed_;
  State state_;
};

}  // namespace uiwire::service::test
