// The gRPC side of a call. A reactor deletes itself when gRPC is done with it,
// which is never before its Finish().
#pragma once

#include <grpcpp/support/server_callback.h>

#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "service/base/error.h"
#include "service/base/feed.h"
#include "service/base/thread_pool.h"
#include "service/rpc/status.h"
#include "service/tasks/task.h"
#include "service/tasks/validation.h"

namespace uiwire {

inline void CancelTask(Task& task) {
  task.Stop(Error(v1::REASON_CANCELLED,
                  "the caller cancelled, or its deadline passed"));
}

template <typename Response>
class UnaryReactor final : public grpc::ServerUnaryReactor {
 public:
  UnaryReactor(grpc::CallbackServerContext& context, Response& response)
      : context_(context), response_(response) {}

  const TaskPtr& task() const { return task_; }

  Done<Response> done() {
    return [this](absl::StatusOr<Response> outcome) {
      const grpc::Status status = ToGrpcStatus(outcome.status(), context_);
      if (outcome.ok()) response_ = *std::move(outcome);
      Finish(status);
    };
  }

 private:
  void OnCancel() override { CancelTask(*task_); }
  void OnDone() override { delete this; }

  grpc::CallbackServerContext& context_;
  Response& response_;
  const TaskPtr task_ = std::make_shared<Task>();
};

// Streams a wait, with one write in flight. Newer progress replaces progress
// that has not been written, so a slow reader costs nothing.
class WaitReactor final : public grpc::ServerWriteReactor<v1::WaitForResponse> {
 public:
  explicit WaitReactor(grpc::CallbackServerContext& context)
      : context_(context),
        task_(std::make_shared<Task>(
            [outbox = outbox_, this](const v1::WaitProgress& news) {
              std::unique_lock lock(outbox->mutex);
              // A poll may report after the outcome, when `this` may be gone.
              if (outbox->outcome) return;
              outbox->progress = news;
              Pump(lock);
            })) {}

  const TaskPtr& task() const { return task_; }

  Done<v1::WaitResult> done() {
    return [this, outbox = outbox_](absl::StatusOr<v1::WaitResult> outcome) {
      std::unique_lock lock(outbox->mutex);
      outbox->outcome = std::move(outcome);
      Pump(lock);
    };
  }

 private:
  struct Outbox {
    std::mutex mutex;
    std::optional<v1::WaitProgress> progress;
    std::optional<absl::StatusOr<v1::WaitResult>> outcome;
    bool busy = false;    // A write is in flight, or the call is finished.
    bool broken = false;  // A write failed.
  };

  void Pump(std::unique_lock<std::mutex>& lock) {
    Outbox& outbox = *outbox_;
    const bool has_progress = outbox.progress && !outbox.broken;
    if (outbox.busy || (!has_progress && !outbox.outcome)) return;
    outbox.busy = true;
    if (has_progress) {
      *message_.mutable_progress() =
          *std::exchange(outbox.progress, std::nullopt);
      lock.unlock();
      return StartWrite(&message_);
    }
    lock.unlock();
    if (!outbox.outcome->ok() || outbox.broken) {
      return Finish(ToGrpcStatus(outbox.outcome->status(), context_));
    }
    *message_.mutable_result() = **std::move(outbox.outcome);
    StartWriteAndFinish(&message_, {}, grpc::Status::OK);
  }

  void OnWriteDone(bool ok) override {
    if (!ok) CancelTask(*task_);
    std::unique_lock lock(outbox_->mutex);
    outbox_->busy = false;
    outbox_->broken |= !ok;
    Pump(lock);
  }

  void OnCancel() override { CancelTask(*task_); }
  void OnDone() override { delete this; }

  grpc::CallbackServerContext& context_;
  const std::shared_ptr<Outbox> outbox_ = std::make_shared<Outbox>();
  const TaskPtr task_;
  v1::WaitForResponse message_;
};

// Streams a feed. Writes start on `pool`, since producers push under their
// locks.
template <typename Event>
class FeedReactor final : public grpc::ServerWriteReactor<Event> {
 public:
  template <typename Desk, typename Request>
  FeedReactor(grpc::CallbackServerContext& context, Desk& desk,
              const Request& request, size_t backlog, ThreadPool& pool)
      : context_(context),
        pool_(pool),
        feed_(std::make_shared<Feed<Event>>(backlog)) {
    if (const absl::Status known = RefuseUnknown(request); known.ok()) {
      desk.Watch(request, feed_);
    } else {
      feed_->Close(known);
    }
    WriteNext();
  }

 private:
  void WriteNext() {
    feed_->Next([this](absl::StatusOr<Event> next) {
      next_ = std::move(next);
      pool_.Post([this] {
        if (next_.ok()) return this->StartWrite(&*next_);
        this->Finish(ToGrpcStatus(next_.status(), context_));
      });
    });
  }

  void OnWriteDone(bool ok) override {
    ok ? WriteNext() : this->Finish(grpc::Status::CANCELLED);
  }
  void OnCancel() override {
    feed_->Close(Error(v1::REASON_CANCELLED, "the caller cancelled"));
  }
  void OnDone() override {
    OnCancel();
    delete this;
  }

  grpc::CallbackServerContext& context_;
  ThreadPool& pool_;
  const std::shared_ptr<Feed<Event>> feed_;
  absl::StatusOr<Event> next_;
};

// Hands a call to `desk`, unless its request has something that we do not know.
template <typename Desk, typename Reactor, typename Request>
Reactor* Serve(Desk& desk, Reactor* reactor, const Request& request) {
  if (const absl::Status known = RefuseUnknown(request); known.ok()) {
    desk.Run(request, reactor->task(), reactor->done());
  } else {
    reactor->done()(known);
  }
  return reactor;
}

// Defines the handler of a unary RPC.
#define UNARY_METHOD(Name, desk)                                          \
  grpc::ServerUnaryReactor* Name(grpc::CallbackServerContext* context,    \
                                 const v1::Name##Request* request,        \
                                 v1::Name##Response* response) override { \
    return Serve(desk, new UnaryReactor(*context, *response), *request);  \
  }

}  // namespace uiwire
