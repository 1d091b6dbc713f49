#pragma once

#include <algorithm>
#include <functional>
#include <future>
#include <thread>

#include "service/base/call_context.h"
#include "service/base/thread_pool.h"
#include "service/base/timer.h"
#include "service/calls/call_observer.h"
#include "service/calls/device_context.h"
#include "service/tasks/task_store.h"

namespace uiwire::service {

// The threads that all devices share.
struct Runtime {
  const Clock& clock;
  // No one device may have all of a pool's threads, nor one caller all of a
  // device's.
  const size_t cores = std::max(2u, std::thread::hardware_concurrency());
  ThreadPool queries{{.name = "query",
                      .threads = cores + 2,
                      .per_device = cores / 2 + 1,
                      .per_caller = cores / 2}};
  // For work that may last until its call ends. The kernel shares the cores out
  // among these threads, after all others.
  ThreadPool slow_queries{{.name = "slow-query",
                           .threads = 16,
                           .per_device = 8,
                           .per_caller = 2,
                           .low_priority = true}};
  // Ends the calls that time out, whose errors take some work to write.
  ThreadPool timeouts{
      {.name = "timeout", .threads = 4, .per_device = 2, .per_caller = 1}};
  Timer timer{clock};

  ThreadPool& PoolFor(bool slow) { return slow ? slow_queries : queries; }
};

// Where and until when a request runs: a lone call, or one step of a batch.
struct Call {
  CallContextPtr context;
  Runtime* runtime = nullptr;
  std::shared_ptr<DeviceContext> device;  // Null for a search of a saved dump.
  Instant started;
  Instant limit = Instant::max();  // The end of the enclosing batch.
  size_t max_reply_bytes = 0;
  bool uses_driver = false;
  PageWish pages = PageWish::kNo;
  // For a batch's step: captures that started from then on are fresh for it.
  Instant fresh_from = Instant::max();
  bool next_step_fills = false;

  // Null for a plain read, which is no task.
  TaskStore* store = nullptr;
  TaskRecordPtr record;
  std::string lease_id;
  v1::Evidence evidence = v1::EVIDENCE_UNSPECIFIED;
  // Null for the service's own reads, which can change nothing.
  std::shared_ptr<CallObserver> observer;

  Instant Now() const { return runtime->clock.Now(); }
  bool wants_pages() const {
    return pages == PageWish::kYes ||
           (pages == PageWish::kIfRefsDo && device->refs_are_of_pages);
  }
  // How old a capture may be for the first look. In a batch, one that has just
  // answered a step answers the next too, if no input has followed it.
  Duration MaxAge(Duration asked, bool needs_windows = false) const {
    if (fresh_from == Instant::max()) return asked;
    const CapturePtr last = device->worker().Latest(wants_pages());
    if (last == nullptr || last->started < fresh_from ||
        last->ended < started - 500ms ||
        (needs_windows && !last->windows_were_asked &&
         !(*last->screen)->has_all_windows()))
      return asked;
    return std::max(asked, started - last->started);
  }
  JobOwner owner() const {
    return {std::hash<DeviceContext*>()(device.get()),
            std::hash<std::string>()(context->identity()->account())};
  }

  void NoteRunning(int step) const {
    if (record) store->NoteRunning(*record, step);
  }
  // With no `observed`, only the screen is noted.
  void NoteSeen(const std::string& observed, const Capture& capture) const {
    if (record)
      store->NoteSeen(*record, observed, capture.screen.value_or(nullptr));
  }
  void NoteWaiting(Instant deadline,
                   const TaskStore::Expectations& expectations,
                   bool may_time_out) const {
    if (record)
      store->NoteWaiting(*record, started, deadline, expectations,
                         may_time_out);
  }
  // Returns whether it was a close call.
  bool NoteWaitPassed(bool could_have_timed_out) const {
    return record && store->NoteWaitPassed(*record, could_have_timed_out);
  }
  void NoteResult(v1::StepResult result) const {
    if (record) store->NoteResult(*record, std::move(result));
  }

  Instant DeadlineAfter(Duration timeout) const {
    return std::min(started + timeout, limit);
  }
};

// A request that has been validated and compiled. Starting it does not block.
template <typename T>
using Plan = std::function<void(const Call&, Done<T>)>;

// Calls `start` with a Done<T>, and blocks until that has been called.
template <typename T, typename Start>
absl::StatusOr<T> Await(const Start& start) {
  const auto outcome = std::make_shared<std::promise<absl::StatusOr<T>>>();
  std::future<absl::StatusOr<T>> future = outcome->get_future();
  start(Done<T>([outcome](absl::StatusOr<T> result) {
    outcome->set_value(std::move(result));
  }));
  return future.get();
}

}  // namespace uiwire::service
