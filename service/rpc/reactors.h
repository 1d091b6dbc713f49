// The gRPC side of a call. A reactor deletes itself when gRPC is done with it,
// which is never before its Finish().
#pragma once

#include <grpcpp/support/server_callback.h>

#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "service/base/call_context.h"
#include "service/base/error.h"
#include "service/base/feed.h"
#include "service/base/mutex.h"
#include "service/base/thread_pool.h"
#include "service/rpc/services.h"

namespace uiwire::service {

template <typename Response>
class UnaryReactor final : public grpc::ServerUnaryReactor {
 public:
  UnaryReactor(const Handlers& with, grpc::CallbackServerContext& context,
               const google::protobuf::Message& request, Response& response)
      : call_(with.admission, context, *request.GetDescriptor()),
        response_(response) {}

  ServerCall& call() { return call_; }

  Done<Response> done() {
    return [this](absl::StatusOr<Response> outcome) {
      const absl::Status sent = outcome.ok()
                                    ? call_.HoldReply(outcome->ByteSizeLong())
                                    : outcome.status();
      const grpc::Status status = call_.End(sent);
      if (sent.ok()) response_ = *std::move(outcome);
      Finish(status);
    };
  }

 private:
  void OnCancel() override { call_.Cancel(); }
  void OnDone() override { delete this; }

  ServerCall call_;
  Response& response_;
};

// Streams a wait, with one write in flight. Newer progress replaces progress
// that has not been written, so a slow reader costs nothing.
class WaitReactor final : public grpc::ServerWriteReactor<v1::WaitForResponse> {
 public:
  WaitReactor(const Handlers& with, grpc::CallbackServerContext& context)
      : call_(with.admission, context, *v1::WaitForRequest::descriptor(),
              [outbox = outbox_, this](const v1::WaitProgress& news) {
                MutexLock lock(outbox->mutex);
                // A poll may report after the outcome, when `this` may be
                // gone.
                if (outbox->outcome) return;
                outbox->progress = news;
                Pump(lock);
              }) {}

  ServerCall& call() { return call_; }

  Done<v1::WaitResult> done() {
    return [this, outbox = outbox_](absl::StatusOr<v1::WaitResult> outcome) {
      MutexLock lock(outbox->mutex);
      outbox->outcome = std::move(outcome);
      Pump(lock);
    };
  }

 private:
  struct Outbox {
    Mutex mutex;
    std::optional<v1::WaitProgress> progress;
    std::optional<absl::StatusOr<v1::WaitResult>> outcome;
    bool busy = false;    // A write is in flight, or the call is finished.
    bool broken = false;  // A write failed.
  };

  // `lock` holds the outbox's mutex, which guards all of it, and is released.
  void Pump(MutexLock& lock) ABSL_NO_THREAD_SAFETY_ANALYSIS {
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
      return Finish(call_.End(outbox.outcome->status()));
    }
    if (const absl::Status held =
            call_.HoldReply((*outbox.outcome)->ByteSizeLong());
        !held.ok())
      return Finish(call_.End(held));
    *message_.mutable_result() = **std::move(outbox.outcome);
    StartWriteAndFinish(&message_, {}, call_.End(absl::OkStatus()));
  }

  void OnWriteDone(bool ok) override {
    if (!ok) call_.Cancel();
    MutexLock lock(outbox_->mutex);
    outbox_->busy = false;
    outbox_->broken |= !ok;
    Pump(lock);
  }

  void OnCancel() override { call_.Cancel(); }
  void OnDone() override { delete this; }

  const std::shared_ptr<Outbox> outbox_ = std::make_shared<Outbox>();
  ServerCall call_;
  v1::WaitForResponse message_;
};

// What the reactors of streams have in common.
template <typename GrpcReactor>
class StreamReactor : public GrpcReactor {
 protected:
  StreamReactor(const Handlers& with, grpc::CallbackServerContext& context,
                const google::protobuf::Descriptor& request_type)
      : with_(with), call_(with.admission, context, request_type) {}

  // Call it exactly once.
  virtual void End(const absl::Status& outcome) {
    this->Finish(call_.End(outcome));
  }

  const Handlers& with_;
  ServerCall call_;

 private:
  void OnCancel() override { call_.Cancel(); }
};

// Adds the writing of a feed. Writes start on a pool, since producers push
// under their locks.
template <typename Event, typename Base>
class WritesFeed : public Base {
 protected:
  using Base::Base;

  // The call ends with the feed.
  void BeginWriting() {
    on_stop_ = this->call_.context()->OnStop(
        [feed = feed_,
         &call = *this->call_.context()](const absl::Status& why) {
          feed->Close(call.input_sent() ? Error(why).AfterInput() : why);
        });
    WriteNext();
  }

  const std::shared_ptr<Feed<Event>> feed_ = std::make_shared<Feed<Event>>(
      this->with_.max_watch_backlog, this->call_.ReplyReserver());

 private:
  // A busy farm has thousands of task events a second, and a write to the
  // socket for each would cost more than the tasks do. So they gather for this
  // long.
  static constexpr Duration kGathering =
      std::is_same_v<Event, v1::WatchTasksResponse> ? 25ms : 0ms;

  void WriteNext() {
    bool has_more = false;
    if (auto ready = feed_->Take(has_more)) {
      next_ = *std::move(ready);
      return Write(has_more);
    }
    next_ = {};
    feed_->Next([this, due = Clock::System().Now() +
                             kGathering](absl::StatusOr<Event> next) {
      ending_ = next.status();
      if (next.ok()) next_.event = std::make_shared<Event>(*std::move(next));
      const auto post = [this] {
        this->with_.writes.Post([this] {
          if (!ending_.ok()) return this->End(UnlessEndOfFeed(ending_));
          next_.bytes = next_.event->ByteSizeLong();
          Write(/*has_more=*/false);
        });
      };
      if (Clock::System().Now() >= due) return post();
      this->with_.timer.At(due, post);
    });
  }

  void Write(bool has_more) {
    if (const absl::Status held = this->call_.HoldReply(next_.bytes);
        !held.ok())
      return this->End(held);
    grpc::WriteOptions options;
    // gRPC never completes a first write that may be held back.
    if (std::exchange(has_written_, true) && has_more)
      options.set_buffer_hint();
    this->StartWrite(next_.event.get(), options);
  }

  void OnWriteDone(bool ok) override {
    if (ok) return WriteNext();
    this->call_.Cancel();
    this->End(this->call_.context()->stopped());
  }
  void OnDone() override {
    this->call_.Cancel();
    delete this;
  }

  typename Feed<Event>::Sized next_;
  absl::Status ending_;
  bool has_written_ = false;
  StopHandle on_stop_;
};

// Adds the reading of a stream into a feed, no faster than its handler takes
// from that.
template <typename Request, typename Base>
class ReadsFeed : public Base {
 protected:
  using Base::Base;

  void BeginReading(grpc::CallbackServerContext& context) {
    if (const absl::Status entered = this->call_.Enter(); !entered.ok())
      return End(entered);
    // Until the first message, after which the handler listens.
    before_first_ = this->call_.context()->OnStop(
        [&context, latch = latch_](const absl::Status&) {
          const std::lock_guard lock(latch->mutex);
          if (!latch->ended) context.TryCancel();
        });
    this->StartRead(&message_);
  }

  // The call was admitted with this message.
  virtual void Run(const Request& first,
                   const std::shared_ptr<Feed<Request>>& rest) = 0;

  void End(const absl::Status& outcome) override {
    std::unique_lock lock(latch_->mutex);
    latch_->ended = true;
    lock.unlock();
    rest_->Close(Error(v1::REASON_CANCELLED, "the caller has gone"));
    Base::End(outcome);
  }

 private:
  // Outlives the reactor, for a handler that takes from the feed after the end.
  struct Latch {
    std::recursive_mutex mutex;
    bool ended = false;
  };

  void OnReadDone(bool ok) override {
    if (std::exchange(before_first_, nullptr)) {
      const absl::Status admitted =
          ok ? this->call_.Admit(message_)
             : InvalidField("request", "the stream has no message");
      if (!admitted.ok()) return End(admitted);
      Run(message_, rest_);
    } else if (ok) {
      rest_->Push(std::move(message_));
    } else {
      return rest_->Close(EndOfFeed());
    }
    rest_->WhenEmpty([this, latch = latch_] {
      const std::lock_guard lock(latch->mutex);
      if (!latch->ended) this->StartRead(&message_);
    });
  }

  StopHandle before_first_;
  const std::shared_ptr<Latch> latch_ = std::make_shared<Latch>();
  const std::shared_ptr<Feed<Request>> rest_ =
      std::make_shared<Feed<Request>>(1);
  Request message_;
};

template <typename Event>
class FeedReactor final
    : public WritesFeed<Event, StreamReactor<grpc::ServerWriteReactor<Event>>> {
 public:
  template <typename Request>
  FeedReactor(const Handlers& with, grpc::CallbackServerContext& context,
              const Request& request)
      : FeedReactor::WritesFeed(with, context, *Request::descriptor()) {
    if (const absl::Status admitted = this->call_.Admit(request);
        admitted.ok()) {
      with.router.Run(request, this->call_.context(), this->feed_);
    } else {
      this->feed_->Close(admitted);
    }
    this->BeginWriting();
  }
};

template <typename Request, typename Response>
class UploadReactor final
    : public ReadsFeed<Request,
                       StreamReactor<grpc::ServerReadReactor<Request>>> {
 public:
  UploadReactor(const Handlers& with, grpc::CallbackServerContext& context,
                Response& response)
      : UploadReactor::ReadsFeed(with, context, *Request::descriptor()),
        response_(response) {
    this->BeginReading(context);
  }

 private:
  void Run(const Request& first,
           const std::shared_ptr<Feed<Request>>& rest) override {
    const auto done = [this](absl::StatusOr<Response> outcome) {
      if (outcome.ok()) response_ = std::move(*outcome);
      this->End(outcome.status());
    };
    this->with_.router.Run(first, this->call_.context(), {rest, done});
  }
  void OnDone() override { delete this; }

  Response& response_;
};

template <typename Request, typename Response>
class DuplexReactor final
    : public ReadsFeed<
          Request, WritesFeed<Response, StreamReactor<grpc::ServerBidiReactor<
                                            Request, Response>>>> {
 public:
  DuplexReactor(const Handlers& with, grpc::CallbackServerContext& context)
      : DuplexReactor::ReadsFeed(with, context, *Request::descriptor()) {
    this->BeginReading(context);
  }

 private:
  void Run(const Request& first,
           const std::shared_ptr<Feed<Request>>& rest) override {
    this->with_.router.Run(first, this->call_.context(), {rest, this->feed_});
    this->BeginWriting();
  }
};

// Passes a call to the router, if it is admitted.
template <typename Reactor, typename Request>
Reactor* Serve(const Handlers& with, Reactor* reactor, const Request& request) {
  if (const absl::Status admitted = reactor->call().Admit(request);
      admitted.ok()) {
    with.router.Run(request, reactor->call().context(), reactor->done());
  } else {
    reactor->done()(admitted);
  }
  return reactor;
}

}  // namespace uiwire::service
