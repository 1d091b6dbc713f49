#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "service/base/clock.h"

namespace uiwire::service {

// Runs short callbacks at set times, on one thread.
// Threads: any. Callbacks still pending at destruction are dropped.
class Timer {
 public:
  using Handle = std::pair<Instant, uint64_t>;

  Timer();
  ~Timer();

  Handle At(Instant when, std::function<void()> callback);

  // Does not wait for a callback that has already started.
  void Cancel(const Handle& handle);

 private:
  void Serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<Handle, std::function<void()>> pending_;
  Instant next_wake_ = Instant::max();
  uint64_t last_id_ = 0;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace uiwire::service
