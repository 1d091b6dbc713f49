#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "service/base/error.h"

namespace uiwire {

// The events on their way to one watcher. A producer never waits for it.
// Threads: any.
template <typename Event>
class Feed {
 public:
  using Reader = std::function<void(absl::StatusOr<Event>)>;

  // Past `backlog` unread events the feed ends with OVERLOADED.
  explicit Feed(size_t backlog) : limit_(backlog) {}

  // For the events that give the state at the start, however many they are.
  void Widen(size_t events) {
    const std::lock_guard lock(mutex_);
    limit_ += events;
  }

  // An event with a `topic` replaces an unread one with the same.
  void Push(const Event& event, const std::string& topic = "") {
    std::unique_lock lock(mutex_);
    if (ending_) return;
    if (const auto unread = by_topic_.find(topic); unread != by_topic_.end()) {
      unread->second->first = event;
    } else if (events_.size() < limit_) {
      events_.emplace_back(event, topic);
      if (!topic.empty()) by_topic_[topic] = std::prev(events_.end());
    } else {
      events_.clear();
      by_topic_.clear();
      ending_ = Error(v1::REASON_OVERLOADED, "this watch fell more than ",
                      limit_, " events behind (--max_watch_backlog)")
                    .Remedy(
                        "Watch again, which starts from the present, and read "
                        "faster.");
    }
    Deliver(lock);
  }

  // The reader gets `why` after the events that are already queued.
  void Close(const absl::Status& why) {
    std::unique_lock lock(mutex_);
    if (!ending_) ending_ = why;
    Deliver(lock);
  }

  bool closed() const {
    const std::lock_guard lock(mutex_);
    return ending_.has_value();
  }

  // Calls `reader` once, now or on a producer's thread, so it must only
  // enqueue.
  void Next(Reader reader) {
    std::unique_lock lock(mutex_);
    reader_ = std::move(reader);
    Deliver(lock);
  }

 private:
  using Queue = std::list<std::pair<Event, std::string>>;

  void Deliver(std::unique_lock<std::mutex>& lock) {
    if (!reader_ || (events_.empty() && !ending_)) return;
    absl::StatusOr<Event> next;
    if (events_.empty()) {
      next = *ending_;
    } else {
      next = std::move(events_.front().first);
      by_topic_.erase(events_.front().second);
      events_.pop_front();
    }
    const Reader reader = std::exchange(reader_, nullptr);
    lock.unlock();
    reader(std::move(next));
  }

  mutable std::mutex mutex_;
  size_t limit_;
  Queue events_;
  absl::flat_hash_map<std::string, typename Queue::iterator> by_topic_;
  std::optional<absl::Status> ending_;
  Reader reader_;
};

}  // namespace uiwire
