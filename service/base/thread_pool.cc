#include "service/base/thread_pool.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <condition_variable>
#include <thread>
#include <utility>

#include "service/base/mutex.h"

namespace uiwire::service {

struct ThreadPool::State {
  const Options options;
  Mutex mutex;
  std::condition_variable work_arrived;
  std::condition_variable work_ended;
  FairQueue jobs ABSL_GUARDED_BY(mutex){options.per_device, options.per_caller};
  size_t threads ABSL_GUARDED_BY(mutex) = 0;
  size_t busy ABSL_GUARDED_BY(mutex) = 0;
  bool closing ABSL_GUARDED_BY(mutex) = false;
};

void NameThisThread(const std::string& name) {
  pthread_setname_np(pthread_self(), name.substr(0, 15).c_str());
}

ThreadPool::ThreadPool(Options options)
    : state_(new State{std::move(options)}) {}

ThreadPool::~ThreadPool() {
  MutexLock lock(state_->mutex);
  state_->closing = true;
  state_->work_arrived.notify_all();
  while (state_->threads > 0) state_->work_ended.wait(lock);
}

bool ThreadPool::Post(std::function<void()> job, const JobOwner& owner) {
  // Held in a local: the job may destroy this pool before we have notified.
  const std::shared_ptr<State> state = state_;
  {
    const MutexLock lock(state->mutex);
    if (state->jobs.size() >= state->options.queue_limit) return false;
    state->jobs.Push(owner, std::move(job));
    if (state->jobs.runnable() == 0) return true;
    if (state->busy + state->jobs.runnable() > state->threads &&
        state->threads < state->options.threads) {
      ++state->threads;
      std::thread([state] { Serve(*state); }).detach();
    }
  }
  state->work_arrived.notify_one();
  return true;
}

bool ThreadPool::Drain(Duration patience) {
  MutexLock lock(state_->mutex);
  return state_->work_ended.wait_for(
      lock, patience, [&]() REQUIRES_LOCK(state_->mutex) {
        return state_->jobs.size() == 0 && state_->busy == 0;
      });
}

void ThreadPool::Serve(State& state) {
  constexpr Duration kIdleLife = 20s;
  NameThisThread(state.options.name);
  if (state.options.low_priority) setpriority(PRIO_PROCESS, gettid(), 10);
  MutexLock lock(state.mutex);
  while (true) {
    state.work_arrived.wait_for(
        lock, kIdleLife, [&]() REQUIRES_LOCK(state.mutex) {
          return state.closing || state.jobs.runnable() > 0;
        });
    auto next = state.jobs.Pop();
    if (!next) break;
    auto& [owner, job] = *next;
    ++state.busy;
    lock.unlock();
    job();
    job = nullptr;  // Its captures must not be destroyed under the lock.
    lock.lock();
    state.jobs.Finished(owner);
    if (--state.busy == 0) state.work_ended.notify_all();
  }
  --state.threads;
  state.work_ended.notify_all();
}

}  // namespace uiwire::service
