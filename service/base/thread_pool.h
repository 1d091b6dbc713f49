#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <string>

#include "service/base/clock.h"
#include "service/base/fair_queue.h"

namespace uiwire::service {

// Runs jobs on up to `threads` threads. One owner's jobs start in arrival
// order, and owners take turns. Threads start when there is work and end when
// idle, so an unused pool costs nothing. Threads: any.
class ThreadPool {
 public:
  struct Options {
    std::string name;  // For debuggers and `top -H`.
    size_t threads = 1;
    // The most of them that one device may use, and one caller on that device.
    size_t per_device = threads;
    size_t per_caller = per_device;
    size_t queue_limit = std::numeric_limits<size_t>::max();
    bool low_priority = false;
  };

  explicit ThreadPool(Options options);
  // Waits for queued and running jobs. Must not be called from one of them.
  ~ThreadPool();

  // Returns false, dropping `job`, if `queue_limit` jobs are already waiting.
  bool Post(std::function<void()> job, const JobOwner& owner = {});

  // Returns whether all jobs were finished within `patience`.
  bool Drain(Duration patience);

 private:
  struct State;
  static void Serve(State& state);

  const std::shared_ptr<State> state_;
};

void NameThisThread(const std::string& name);

}  // namespace uiwire::service
