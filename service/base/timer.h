#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <thread>
#include <utility>

#include "service/base/clock.h"
#include "service/base/mutex.h"

namespace uiwire::service {

// Runs short callbacks at set times, on one thread.
// Threads: any. Callbacks still pending at destruction are dropped.
class Timer {
 public:
  using Handle = std::pair<Instant, uint64_t>;

  explicit Timer(const Clock& clock = Clock::System());
  ~Timer();

  Handle At(Instant when, std::function<void()> callback);

  // Does not wait for a callback that has already started.
  void Cancel(const Handle& handle);

 private:
  void Serve();

  const Clock& clock_;
  Mutex mutex_;
  std::condition_variable changed_;
  std::map<Handle, std::function<void()>> pending_ ABSL_GUARDED_BY(mutex_);
  Instant next_wake_ ABSL_GUARDED_BY(mutex_) = Instant::max();
  uint64_t last_id_ ABSL_GUARDED_BY(mutex_) = 0;
  bool closing_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace uiwire::service
