#include "service/farm/farm_queue.h"

#include "absl/strings/str_join.h"

namespace uiwire::service {
namespace {

// A request that is out of time may still lose this many races for a device.
constexpr int kMostLateFailures = 8;

absl::Status ShortageOnFarm(const Wish& wish, const Share& share,
                            const v1::ListDevicesResponse& list) {
  Error shortage(share.Shortage(wish));
  const std::string silent = absl::StrJoin(list.unreachable_nodes(), ", ");
  if (silent.empty()) return shortage;
  if (share.attainable < wish.waiter.min_count())
    shortage =
        Error(v1::REASON_NODE_UNAVAILABLE, absl::Status(shortage).message());
  return shortage.Append("; no answer from " + silent)
      .Detail("unreachable_nodes", silent);
}

}  // namespace

void FarmQueue::Stop() {
  lab_.SetListener(nullptr);
  thread_ = {};
  board_.Stop();
}

void FarmQueue::Start() {
  lab_.SetListener([this] {
    board_.NotesMayHaveChanged();
    Wake();
  });
  board_.Start();
  thread_ = std::jthread(std::bind_front(&FarmQueue::Serve, this));
}

void FarmQueue::Wake() {
  const MutexLock lock(mutex_);
  is_due_ = true;
  changed_.notify_all();
}

LabBoard::Wishes FarmQueue::OwnWishes() const {
  LabBoard::Wishes own;
  for (const auto& [number, waiter] : waiters_) {
    Wish& wish = own[number] = waiter.wish;
    if (!waiter.avoided.empty())
      wish.waiter.mutable_filter()->mutable_except_serials()->Add(
          waiter.avoided.begin(), waiter.avoided.end());
  }
  return own;
}

int64_t FarmQueue::Add(Request request) {
  {
    const MutexLock lock(silent_->first);
    silent_->second = request.silent_nodes;
  }
  MutexLock lock(mutex_);
  const int64_t number = ++last_number_;
  waiters_[number] = {std::move(request)};
  // At once, since its place in etcd is its place in the queue.
  board_.Post(OwnWishes());
  lock.unlock();
  Wake();
  return number;
}

void FarmQueue::Remove(int64_t number) {
  MutexLock lock(mutex_);
  const auto removed = waiters_.extract(number);
  lock.unlock();
  Wake();
}

void FarmQueue::Withdraw(int64_t number, const absl::Status& why) {
  MutexLock lock(mutex_);
  const auto found = waiters_.find(number);
  if (found == waiters_.end() || !found->second.wish.taking.empty()) return;
  const auto withdrawn = waiters_.extract(found);
  lock.unlock();
  withdrawn.mapped().refuse(why);
  Wake();
}

void FarmQueue::TakeFailed(int64_t number, const absl::Status& why,
                           const std::vector<std::string>& to_avoid) {
  const Instant now = fan_out_.membership().Now();
  MutexLock lock(mutex_);
  Waiter& waiter = waiters_.at(number);
  waiter.wish.taking.clear();
  waiter.last_failure = why;
  waiter.avoided.insert(waiter.avoided.end(), to_avoid.begin(), to_avoid.end());
  if (!to_avoid.empty()) waiter.avoids_until = now + 1s;
  const bool gives_up =
      now >= waiter.give_up_at && ++waiter.late_failures > kMostLateFailures;
  lock.unlock();
  gives_up ? Withdraw(number, why) : Wake();
}

template <typename Response, typename Question>
Response FarmQueue::AskAll(const Question& question) {
  struct Gathering {
    Mutex mutex;
    std::condition_variable answered;
    std::set<std::string> awaited;
    FanOut::Answers<Response> answers;
  };
  const auto gathering = std::make_shared<Gathering>();
  const std::vector<std::string> nodes = fan_out_.Nodes();
  {
    const MutexLock lock(silent_->first);
    for (const std::string& node : nodes) {
      if (node == NodeName() || !silent_->second.contains(node))
        gathering->awaited.insert(node);
    }
  }
  for (const std::string& node : nodes) {
    fan_out_.Call(
        node, question, FanOut::WithShortDeadline(Anyone()),
        [gathering, node, silent = silent_](absl::StatusOr<Response> answer) {
          {
            const MutexLock lock(silent->first);
            answer.ok() ? void(silent->second.erase(node))
                        : void(silent->second.insert(node));
          }
          const MutexLock lock(gathering->mutex);
          gathering->answers.emplace(node, std::move(answer));
          gathering->awaited.erase(node);
          gathering->answered.notify_all();
        });
  }
  MutexLock lock(gathering->mutex);
  gathering->answered.wait(lock, [&] { return gathering->awaited.empty(); });
  Response all;
  for (const std::string& node : nodes) {
    const auto answer = gathering->answers.find(node);
    answer != gathering->answers.end() && answer->second.ok()
        ? all.MergeFrom(*answer->second)
        : all.add_unreachable_nodes(node);
  }
  return all;
}

std::map<std::string, int> FarmQueue::CountLeases(
    std::set<std::string>& silent_nodes,
    const v1::ListDevicesResponse& earlier) {
  const auto list = AskAll<v1::ListLeasesResponse>(v1::ListLeasesRequest());
  silent_nodes.insert(list.unreachable_nodes().begin(),
                      list.unreachable_nodes().end());
  return HeldByCaller(list.leases(), earlier.devices());
}

void FarmQueue::Serve(const std::stop_token& stop) {
  NameThisThread("farm-queue");
  MutexLock lock(mutex_);
  while (!stop.stop_requested()) {
    // It also looks by itself, since without etcd nobody rings.
    changed_.wait_for(lock, stop, waiters_.empty() ? 2s : 250ms,
                      [&]() REQUIRES_LOCK(mutex_) { return is_due_; });
    is_due_ = false;
    lock.unlock();
    Round();
    lock.lock();
  }
}

void FarmQueue::RingIfFreed() {
  std::set<std::string> free;
  const auto list =
      fan_out_.engine().devices().List().value_or(v1::ListDevicesResponse());
  for (const v1::DeviceInfo& device : list.devices()) {
    if (device.use() == v1::DEVICE_USE_FREE && !device.out_of_service())
      free.insert(absl::StrCat(device.qualified_name(), device.state(),
                               device.free_since().nanos()));
  }
  if (!std::ranges::includes(std::exchange(free_here_, free), free))
    board_.Ring();
}

void FarmQueue::Round() {
  const Instant began = fan_out_.membership().Now();
  MutexLock lock(mutex_);
  for (auto& [number, waiter] : waiters_) {
    if (began >= waiter.avoids_until && began < waiter.give_up_at)
      waiter.avoided.clear();
  }
  const LabBoard::Wishes own = OwnWishes();
  board_.Post(own);
  lock.unlock();
  // The queue comes first: whoever has left it by now has its devices.
  std::vector<std::pair<int64_t, Wish>> queue = board_.Queue(own);
  std::vector<Wish> wishes;
  wishes.reserve(queue.size());
  for (const auto& [number, wish] : queue) wishes.push_back(wish);
  const bool has_caps = std::ranges::any_of(wishes, [](const Wish& wish) {
    return wish.identity->max_leases < INT_MAX;
  });
  lab_.queue.SetFarmWishes(std::exchange(wishes, {}));
  if (queue.size() > own.size()) RingIfFreed();
  if (own.empty()) return;

  const auto list = AskAll<v1::ListDevicesResponse>(v1::ListDevicesRequest());
  // A node that does not answer could not take what was kept for its waiters.
  std::erase_if(queue, [&](const auto& entry) {
    return entry.first == 0 &&
           std::ranges::count(list.unreachable_nodes(),
                              entry.second.waiter.node()) > 0;
  });
  std::set<std::string> silent(list.unreachable_nodes().begin(),
                               list.unreachable_nodes().end());
  const std::map<std::string, int> held =
      has_caps ? CountLeases(silent, list) : std::map<std::string, int>();
  std::vector<std::function<void()>> afterwards;
  lock.lock();
  for (auto& [number, wish] : queue) {
    wish.needs_counts =
        waiters_.contains(number) && began >= waiters_.at(number).give_up_at;
    wishes.push_back(std::move(wish));
  }
  const std::vector<Share> shares = Assign(wishes, list.devices(), held);
  for (size_t i = 0; i < wishes.size(); ++i) {
    const auto found = waiters_.find(queue[i].first);
    if (found == waiters_.end() || !wishes[i].taking.empty()) continue;
    Waiter& waiter = found->second;
    const Share& share = shares[i];
    const bool could_be_served = share.CouldServe(wishes[i]);
    is_due_ |= std::exchange(waiter.wish.could_be_served, could_be_served) !=
               could_be_served;
    if (!share.devices.empty()) {
      std::vector<v1::DeviceInfo> devices;
      for (const v1::DeviceInfo* device : share.devices)
        waiter.wish.taking.push_back(
            devices.emplace_back(*device).qualified_name());
      afterwards.emplace_back(
          std::bind_front(waiter.take, found->first, devices, silent));
      continue;
    }
    const bool has_hope = !share.is_capped &&
                          began < waiter.give_up_at + kGraceForNearlyFree &&
                          share.free + share.nearly_free + share.connecting >=
                              waiter.wish.waiter.min_count();
    if (!wishes[i].needs_counts || has_hope) continue;
    afterwards.emplace_back(std::bind_front(
        waiter.refuse, waiter.avoided.empty()
                           ? ShortageOnFarm(wishes[i], share, list)
                           : waiter.last_failure));
    waiters_.erase(found);
  }
  is_due_ |= !afterwards.empty();
  lock.unlock();
  for (const auto& call : afterwards) call();
}

}  // namespace uiwire::service
