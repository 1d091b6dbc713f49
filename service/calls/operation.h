#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "service/base/error.h"
#include "service/calls/call.h"

namespace uiwire::service {

// Work that ends exactly once: with its result, at its deadline, or when its
// call is stopped, whichever comes first. Ending never interrupts the work; a
// late result is dropped. Always owned by a shared_ptr. Threads: any.
template <typename T>
class Operation : public std::enable_shared_from_this<Operation<T>> {
 public:
  // `expired` gives the outcome at the deadline.
  Operation(Call call, Done<T> done, std::function<absl::StatusOr<T>()> expired)
      : call_(std::move(call)),
        done_(std::move(done)),
        expired_(std::move(expired)) {}
  virtual ~Operation() = default;

  void Arm(Instant deadline) {
    {
      const std::lock_guard lock(mutex_);
      alarm_ =
          call_.runtime->timer.At(deadline, [self = this->shared_from_this()] {
            self->Finish(self->expired_());
          });
    }
    call_.context->OnStop(
        [weak = this->weak_from_this()](const absl::Status& why) {
          if (const auto self = weak.lock()) self->Finish(why);
        });
  }

  // Takes the right to end the operation. Null if it has already ended.
  Done<T> Claim() {
    std::unique_lock lock(mutex_);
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
    const std::lock_guard lock(mutex_);
    return done_ == nullptr;
  }

 protected:
  const Call& call() const { return call_; }
  virtual void OnEnded() {}

 private:
  const Call call_;
  mutable std::mutex mutex_;
  Done<T> done_;
  const std::function<absl::StatusOr<T>()> expired_;
  Timer::Handle alarm_;
};

inline absl::Status QueueFull(absl::string_view queue) {
  return Error(v1::REASON_OVERLOADED, "the queue of ", queue, " is full");
}

// Runs `work` on `pool`. `what` names such work in errors, as in "searches".
template <typename T>
void Offload(const Call& call, ThreadPool& pool, Instant deadline,
             const char* what, std::function<absl::StatusOr<T>()> work,
             Done<T> done) {
  const auto operation =
      std::make_shared<Operation<T>>(call, std::move(done), [what] {
        return Error(v1::REASON_TIMEOUT,
                     "the timeout passed before this one of the ", what,
                     " finished");
      });
  operation->Arm(deadline);
  const bool queued = pool.Post([operation, work = std::move(work)] {
    if (!operation->ended()) operation->Finish(work());
  });
  if (!queued) operation->Finish(QueueFull(what));
}

// Takes a place in `queue`, and has `post` run `work` in its turn. Once
// started, `work` itself must end by the deadline and when the call is stopped.
template <typename T>
void RunWhenFree(const Call& call, Instant deadline, Quota& queue,
                 const std::function<void(std::function<void()>)>& post,
                 std::function<absl::StatusOr<T>()> work, Done<T> done) {
  absl::StatusOr<Quota::Permit> place =
      queue.Take(call.context->identity()->account());
  if (!place.ok()) return done(place.status());
  const auto queued = std::make_shared<Operation<T>>(call, std::move(done), [] {
    return Error(v1::REASON_TIMEOUT,
                 "the timeout passed while earlier actions had the device; "
                 "nothing was sent");
  });
  queued->Arm(deadline);
  post([queued, place = *std::move(place), work = std::move(work)]() mutable {
    place = nullptr;
    if (const Done<T> done = queued->Claim()) done(work());
  });
}

// As above, on the device's runner.
template <typename T>
void RunInTurn(const Call& call, Instant deadline,
               std::function<absl::StatusOr<T>()> work, Done<T> done) {
  RunWhenFree<T>(
      call, deadline, call.device->turns(),
      [&](auto job) { call.device->PostInTurn(call.lease_id, std::move(job)); },
      std::move(work), std::move(done));
}

}  // namespace uiwire::service
