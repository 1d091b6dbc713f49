#include "service/calls/device_queues.h"

namespace uiwire::service {

DeviceQueues::DeviceQueues(size_t limit)
    : actions_(limit, "actions queued for this device (--max_queued_actions)"),
      reading_batches_(limit,
                       "batches with no action queued for this device "
                       "(--max_queued_actions)"),
      screenshots_(limit,
                   "screenshots queued for this device (--max_queued_actions)"),
      shell_calls_(limit,
                   "file, state and command calls queued for this device "
                   "(--max_queued_actions)") {}

absl::StatusOr<Quota::Permit> DeviceQueues::Reserve(
    Queue queue, const std::string& account) {
  if (queue == Queue::kActions) return actions_.Take(account);
  if (queue == Queue::kReadingBatches) return reading_batches_.Take(account);
  return (queue == Queue::kScreenshots ? screenshots_ : shell_calls_)
      .Take(account);
}

void DeviceQueues::Post(Queue queue, const std::string& lease_id,
                        const JobOwner& owner, std::function<void()> job) {
  if (queue != Queue::kActions) {
    job = [&pool = pools_[static_cast<int>(queue)], owner,
           work = std::move(job)] { pool.Post(work, owner); };
    if (queue != Queue::kReadingBatches) return job();
  }
  const MutexLock lock(mutex_);
  for (auto other = runners_.begin(); other != runners_.end();) {
    const bool is_idle = other->first != lease_id && other->second.Drain({});
    other = is_idle ? runners_.erase(other) : std::next(other);
  }
  runners_.try_emplace(lease_id, ThreadPool::Options{.name = "runner"})
      .first->second.Post(std::move(job));
}

}  // namespace uiwire::service
