#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "service/base/error.h"
#include "service/base/mutex.h"

namespace uiwire::service {

// What a feed is closed with when all went well.
inline absl::Status EndOfFeed() {
  return absl::OutOfRangeError("the stream ended");
}
inline absl::Status UnlessEndOfFeed(const absl::Status& ending) {
  return absl::IsOutOfRange(ending) ? absl::OkStatus() : ending;
}

// The events on their way to one watcher. A producer need never wait for it.
// Threads: any.
template <typename Event>
class Feed {
 public:
  using Reader = std::function<void(absl::StatusOr<Event>)>;

  struct Sized {
    std::shared_ptr<const Event> event;
    size_t bytes = 0;  // It may be zero if the feed has no Reserver.
  };

  // Counts unread bytes against the reader's limit, until the result is
  // destroyed.
  using Reserver =
      std::function<absl::StatusOr<std::shared_ptr<void>>(size_t bytes)>;

  // Past `backlog` unread events, or when `reserve` fails, the feed ends with
  // OVERLOADED.
  explicit Feed(size_t backlog, Reserver reserve = nullptr)
      : reserve_(std::move(reserve)), limit_(backlog) {}

  // For what a producer holds on the reader's behalf.
  absl::StatusOr<std::shared_ptr<void>> Reserve(size_t bytes) const {
    return reserve_ ? reserve_(bytes) : nullptr;
  }

  // For the events that give the state at the start, however many they are.
  void Widen(size_t events) {
    const MutexLock lock(mutex_);
    limit_ += events;
  }

  // An event with a `topic` replaces an unread one with the same.
  void Push(Event event, const std::string& topic = "") {
    const auto own = std::make_shared<Event>(std::move(event));
    Add({{own, reserve_ ? own->ByteSizeLong() : 0}, own.get(), topic});
  }
  // The same, for one that other feeds have too.
  void PushShared(const Sized& event, const std::string& topic) {
    Add({event, nullptr, topic});
  }

  // The reader gets `why` after the events that are already queued.
  void Close(const absl::Status& why) {
    MutexLock lock(mutex_);
    if (!ending_) ending_ = why;
    Deliver(lock);
  }

  // For a producer that can wait: calls `callback` once, when all has been read
  // or the feed is closed.
  void WhenEmpty(std::function<void()> callback) {
    MutexLock lock(mutex_);
    when_empty_ = std::move(callback);
    Deliver(lock);
  }

  bool closed() const {
    const MutexLock lock(mutex_);
    return ending_.has_value();
  }

  // The next event, if one is there. `has_more` is whether another follows it.
  std::optional<Sized> Take(bool& has_more) {
    MutexLock lock(mutex_);
    if (events_.empty()) return std::nullopt;
    Sized event = Pop().content;
    has_more = !events_.empty();
    Deliver(lock);
    return event;
  }

  // Calls `reader` once, now or on a producer's thread, so it must only
  // enqueue.
  void Next(Reader reader) {
    MutexLock lock(mutex_);
    reader_ = std::move(reader);
    Deliver(lock);
  }

 private:
  struct Unread {
    Sized content;
    Event* own = nullptr;  // The same event, if nobody else has it.
    std::string topic;
    std::shared_ptr<void> room;
  };
  using Queue = std::list<Unread>;

  absl::StatusOr<std::shared_ptr<void>> MakeRoom(size_t bytes)
      REQUIRES_LOCK(mutex_) {
    if (events_.size() >= limit_) {
      return Error(v1::REASON_OVERLOADED, "this watch fell more than ", limit_,
                   " events behind (--max_watch_backlog)");
    }
    return Reserve(bytes);
  }

  void Add(Unread added) {
    MutexLock lock(mutex_);
    if (ending_) return;
    if (const auto unread = by_topic_.find(added.topic);
        unread != by_topic_.end()) {
      unread->second->content = std::move(added.content);
      unread->second->own = added.own;
    } else if (auto room = MakeRoom(added.content.bytes); room.ok()) {
      added.room = *std::move(room);
      const auto last = events_.insert(events_.end(), std::move(added));
      if (!last->topic.empty()) by_topic_[last->topic] = last;
    } else {
      events_.clear();
      by_topic_.clear();
      ending_ = Error(room.status())
                    .Remedy(
                        "Watch again, with the resume_token if there is one, "
                        "and read faster.");
    }
    Deliver(lock);
  }

  Unread Pop() REQUIRES_LOCK(mutex_) {
    Unread first = std::move(events_.front());
    by_topic_.erase(first.topic);
    events_.pop_front();
    return first;
  }

  // Releases the lock before it runs any callback.
  void Deliver(MutexLock& lock)
      REQUIRES_LOCK(mutex_) ABSL_NO_THREAD_SAFETY_ANALYSIS {
    Reader reader;
    absl::StatusOr<Event> next;
    if (reader_ && !events_.empty()) {
      const Unread first = Pop();
      next = first.own ? std::move(*first.own) : Event(*first.content.event);
      reader.swap(reader_);
    } else if (reader_ && ending_) {
      next = *ending_;
      reader.swap(reader_);
    }
    std::function<void()> emptied;
    if (events_.empty() || ending_) emptied.swap(when_empty_);
    lock.unlock();
    if (reader) reader(std::move(next));
    if (emptied) emptied();
  }

  const Reserver reserve_;
  mutable Mutex mutex_;
  size_t limit_ ABSL_GUARDED_BY(mutex_);
  Queue events_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, typename Queue::iterator> by_topic_
      ABSL_GUARDED_BY(mutex_);
  std::optional<absl::Status> ending_ ABSL_GUARDED_BY(mutex_);
  Reader reader_ ABSL_GUARDED_BY(mutex_);
  std::function<void()> when_empty_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace uiwire::service
