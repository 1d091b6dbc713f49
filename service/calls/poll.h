#pragma once

#include <memory>
#include <mutex>
#include <utility>

#include "service/calls/operation.h"

namespace uiwire::service {

// An operation that looks at a device's captures until it can answer. It has
// no thread of its own: each look is a job on a shared pool, and a poll that
// falls behind skips to the newest capture.
template <typename T>
class Poll : public Operation<T>, public CaptureObserver {
 public:
  // With no `pool`, looks run on the worker's thread and must be trivial.
  Poll(Call call, Done<T> done, ThreadPool* pool)
      : Operation<T>(std::move(call), std::move(done),
                     [this] { return Expired(); }),
        pool_(pool) {}

  void Start(Instant deadline, const Worker::Interest& interest) {
    this->Arm(deadline);
    if (this->ended()) return;
    worker().Watch(Self(), interest);
    if (this->ended()) OnEnded();
  }

 protected:
  // Ends with Finish() or Again(). Looks never overlap each other.
  virtual void Evaluate(const CapturePtr& capture) = 0;
  // The outcome at the deadline. May overlap a look, and must be quick.
  virtual absl::StatusOr<T> Expired() = 0;

  void Again(const Capture& seen, Instant due) {
    worker().Again(this, seen, due);
  }

 private:
  Worker& worker() { return this->call().device->worker(); }

  std::shared_ptr<Poll> Self() {
    return std::static_pointer_cast<Poll>(this->shared_from_this());
  }

  void OnEnded() final { worker().Unwatch(this); }

  void OnCapture(const CapturePtr& capture) final {
    {
      const std::lock_guard lock(inbox_mutex_);
      if (capture->id <= newest_id_) return;
      newest_id_ = capture->id;
      inbox_ = capture;
      if (std::exchange(scheduled_, true)) return;
    }
    if (pool_ == nullptr) return LookAtInbox();
    if (!pool_->Post([self = Self()] { self->LookAtInbox(); })) {
      this->Finish(QueueFull("slow queries"));
    }
  }

  void LookAtInbox() {
    while (const CapturePtr capture = TakeFromInbox()) {
      if (!this->ended()) Evaluate(capture);
    }
  }

  CapturePtr TakeFromInbox() {
    const std::lock_guard lock(inbox_mutex_);
    scheduled_ = inbox_ != nullptr;
    return std::exchange(inbox_, nullptr);
  }

  ThreadPool* const pool_;
  std::mutex inbox_mutex_;
  CapturePtr inbox_;
  uint64_t newest_id_ = 0;
  bool scheduled_ = false;
};

// TIMEOUT, for a call whose time ran out before any capture came back.
inline absl::Status NoCaptureFinished(const Call& call, Instant deadline) {
  return Error(v1::REASON_TIMEOUT, "no capture of ", call.device->serial(),
               " finished within ", FormatSeconds(deadline - call.started))
      .Detail("unreadable", "true")
      .Remedy(
          "Raise the timeout: the uiautomator driver takes seconds to read a "
          "screen.");
}

}  // namespace uiwire::service
