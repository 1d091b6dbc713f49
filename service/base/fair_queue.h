#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <list>
#include <optional>
#include <utility>

#include "absl/container/node_hash_map.h"

namespace uiwire::service {

// Whose work a job is. The numbers only have to differ.
struct JobOwner {
  size_t device = 0;
  size_t caller = 0;
};

// Jobs that take turns: first among devices, then among one device's callers.
// One owner's jobs keep their order. Threads: one at a time.
class FairQueue {
 public:
  using Job = std::function<void()>;

  // The most jobs that may be running for one device, and for one caller on it.
  FairQueue(size_t per_device, size_t per_caller)
      : per_device_(per_device), per_caller_(per_caller) {}

  void Push(const JobOwner& owner, Job job);
  // The next job that may run. It counts as running until Finished().
  std::optional<std::pair<JobOwner, Job>> Pop();
  void Finished(const JobOwner& owner);

  size_t size() const { return size_; }
  // How many jobs Pop() could give now.
  size_t runnable() const { return runnable_; }

 private:
  struct Caller {
    std::list<Job> jobs;
    size_t running = 0;
    size_t runnable = 0;
  };
  struct Device {
    absl::node_hash_map<size_t, Caller> callers;
    std::list<size_t> turns;  // The callers that have a runnable job.
    size_t running = 0;
    size_t offered = 0;  // The sum of its callers' runnable jobs.
    size_t runnable = 0;
  };

  // Brings the counts and the turns up to date after a change for `owner`.
  void Recount(const JobOwner& owner);

  const size_t per_device_;
  const size_t per_caller_;
  absl::node_hash_map<size_t, Device> devices_;
  std::list<size_t> turns_;  // The devices that have a runnable job.
  size_t size_ = 0;
  size_t runnable_ = 0;
};

}  // namespace uiwire::service
