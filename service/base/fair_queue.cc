#include "service/base/fair_queue.h"

namespace uiwire::service {

void FairQueue::Push(const JobOwner& owner, Job job) {
  devices_[owner.device].callers[owner.caller].jobs.push_back(std::move(job));
  ++size_;
  Recount(owner);
}

std::optional<std::pair<JobOwner, FairQueue::Job>> FairQueue::Pop() {
  if (turns_.empty()) return std::nullopt;
  Device& device = devices_.at(turns_.front());
  const JobOwner owner = {turns_.front(), device.turns.front()};
  Caller& caller = device.callers.at(owner.caller);
  Job job = std::move(caller.jobs.front());
  caller.jobs.pop_front();
  --size_;
  ++device.running;
  ++caller.running;
  turns_.splice(turns_.end(), turns_, turns_.begin());
  device.turns.splice(device.turns.end(), device.turns, device.turns.begin());
  Recount(owner);
  return std::pair(owner, std::move(job));
}

void FairQueue::Finished(const JobOwner& owner) {
  Device& device = devices_.at(owner.device);
  --device.running;
  --device.callers.at(owner.caller).running;
  Recount(owner);
}

void FairQueue::Recount(const JobOwner& owner) {
  // Only Pop() lowers a count, and it has moved that member to the back.
  const auto set = [](size_t& count, size_t now, size_t& sum,
                      std::list<size_t>& turns, size_t member) {
    if (count == 0 && now > 0) turns.push_back(member);
    if (count > 0 && now == 0) turns.pop_back();
    sum = sum - count + now;
    count = now;
  };
  Device& device = devices_.at(owner.device);
  Caller& caller = device.callers.at(owner.caller);
  set(caller.runnable,
      std::min(caller.jobs.size(), per_caller_ - caller.running),
      device.offered, device.turns, owner.caller);
  set(device.runnable, std::min(device.offered, per_device_ - device.running),
      runnable_, turns_, owner.device);
  if (caller.running == 0 && caller.jobs.empty())
    device.callers.erase(owner.caller);
  if (device.callers.empty()) devices_.erase(owner.device);
}

}  // namespace uiwire::service
