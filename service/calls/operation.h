#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "service/base/error.h"
#include "service/base/mutex.h"
#include "service/calls/call.h"

namespace uiwire::service {

// Work that ends exactly once: with its result, at its deadline, or when its
// call is stopped, whichever comes first. Ending never interrupts the work; a
// late result is dropped. Always owned by a shared_ptr. Threads: any.
template <typename T>
class Operation : public std::enable_shared_from_this<Operation<T>> {
 public:
  using Ptr = std::shared_ptr<Operation>;

  // One that is already armed. `expired` gives the outcome at the deadline.
  static Ptr Start(const Call& call, Instant deadline, Done<T> done,
                   std::function<absl::StatusOr<T>()> expired) {
    Ptr operation =
        std::make_shared<Operation>(call, std::move(done), std::move(expired));
    operation->Arm(deadline);
    return operation;
  }
  Operation(Call call, Done<T> done, std::function<absl::StatusOr<T>()> expired)
      : call_(std::move(call)),
        done_(std::move(done)),
        expired_(std::move(expired)) {}
  virtual ~Operation() = default;

  void Arm(Instant deadline) {
    {
      const MutexLock lock(mutex_);
      alarm_ =
          call_.runtime->timer.At(deadline, [self = this->shared_from_this()] {
            self->Finish(self->expired_());
          });
    }
    on_stop_ = call_.context->OnStop(
        [weak = this->weak_from_this()](const absl::Status& why) {
          if (const auto self = weak.lock()) self->Finish(why);
        });
  }

  // Takes the right to end the operation. Null if it has already ended.
  Done<T> Claim() {
    MutexLock lock(mutex_);
    Done<T> done = std::exchange(done_, nullptr);
    const Timer::Handle alarm = alarm_;
    lock.unlock();
    if (done) {
      call_.runtime->timer.Cancel(alarm);
      OnEnded();
    }
    return done;
  }

  void Finish(absl::StatusOr<T> outcome) {
    if (const Done<T> done = Claim()) done(std::move(outcome));
  }

  bool ended() const {
    const MutexLock lock(mutex_);
    return done_ == nullptr;
  }

 protected:
  const Call& call() const { return call_; }
  virtual void OnEnded() {}

 private:
  const Call call_;
  mutable Mutex mutex_;
  Done<T> done_ ABSL_GUARDED_BY(mutex_);
  const std::function<absl::StatusOr<T>()> expired_;
  Timer::Handle alarm_ ABSL_GUARDED_BY(mutex_);
  StopHandle on_stop_;
};

inline absl::Status QueueFull(absl::string_view queue) {
  return Error(v1::REASON_OVERLOADED, "the queue of ", queue, " is full");
}

// Blocks until `start` has finished the operation that it is given, `deadline`
// has passed, which gives `expired`, or the call is stopped.
template <typename T, typename Start>
absl::StatusOr<T> AwaitOperation(const Call& call, Instant deadline,
                                 const absl::StatusOr<T>& expired,
                                 const Start& start) {
  return Await<T>([&](Done<T> done) {
    start(Operation<T>::Start(call, deadline, std::move(done),
                              [expired] { return expired; }));
  });
}

inline absl::Status DidNotFinish(absl::string_view what) {
  return Error(v1::REASON_TIMEOUT, "the timeout passed before this one of the ",
               what, " finished");
}

// Runs `work` on `pool`. `what` names such work in errors, as in "searches".
template <typename T>
void Offload(const Call& call, ThreadPool& pool, Instant deadline,
             const char* what, std::function<absl::StatusOr<T>()> work,
             Done<T> done) {
  const auto operation = Operation<T>::Start(
      call, deadline, std::move(done), [what] { return DidNotFinish(what); });
  const bool queued = pool.Post([operation, work = std::move(work)] {
    if (!operation->ended()) operation->Finish(work());
  });
  if (!queued) operation->Finish(QueueFull(what));
}

// Runs `work` in its turn in one of the device's queues. Once started, `work`
// itself must end by the deadline and when the call is stopped.
template <typename T>
void RunInQueue(const Call& call, Queue queue, Instant deadline,
                std::function<absl::StatusOr<T>()> work, Done<T> done) {
  DeviceQueues& queues = call.device->queues();
  auto place = queues.Reserve(queue, call.context->identity()->account());
  if (!place.ok()) return done(place.status());
  const auto queued = Operation<T>::Start(call, deadline, std::move(done), [] {
    return Error(v1::REASON_TIMEOUT,
                 "the timeout passed while earlier actions had the device; "
                 "nothing was sent");
  });
  queues.Post(
      queue, call.lease_id,
      [queued, place = *std::move(place), work = std::move(work)]() mutable {
        place = nullptr;
        if (const Done<T> done = queued->Claim()) done(work());
      });
}

}  // namespace uiwire::service
