#include "service/base/timer.h"

#include "service/base/thread_pool.h"

namespace uiwire::service {

Timer::Timer(const Clock& clock)
    : clock_(clock), thread_([this] { Serve(); }) {}

Timer::~Timer() {
  {
    const MutexLock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

Timer::Handle Timer::At(Instant when, std::function<void()> callback) {
  const MutexLock lock(mutex_);
  const Handle handle = {when, ++last_id_};
  pending_.emplace(handle, std::move(callback));
  if (when < next_wake_) changed_.notify_one();
  return handle;
}

void Timer::Cancel(const Handle& handle) {
  decltype(pending_)::node_type cancelled;  // Destroyed outside the lock.
  const MutexLock lock(mutex_);
  cancelled = pending_.extract(handle);
}

void Timer::Serve() {
  NameThisThread("timer");
  MutexLock lock(mutex_);
  while (!closing_) {
    // A short nap when idle spares most calls the cost of waking this thread.
    const Instant now = clock_.Now();
    next_wake_ = now + 5s;
    if (!pending_.empty()) {
      next_wake_ = std::min(next_wake_, pending_.begin()->first.first);
    }
    if (next_wake_ > now) {
      clock_.WaitUntil(changed_, lock, next_wake_);
      continue;
    }
    auto due = pending_.extract(pending_.begin());
    lock.unlock();
    due.mapped()();
    due = {};
    lock.lock();
  }
}

}  // namespace uiwire::service
