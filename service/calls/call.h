#pragma once

#include <algorithm>
#include <functional>
#include <future>
#include <thread>

#include "service/base/call_context.h"
#include "service/base/thread_pool.h"
#include "service/base/timer.h"
#include "service/calls/device_context.h"
#include "service/tasks/task_store.h"

namespace uiwire::service {

// The threads that all devices share.
struct Runtime {
  const Clock& clock;
  Timer timer{clock};
  // More threads than cores, so that one large screen does not hold up others.
  ThreadPool queries{
      {.name = "query", .threads = std::thread::hardware_concurrency() + 2}};
  // XPath cannot be interrupted, so it is kept away from everything else.
  ThreadPool xpath{{.name = "xpath",
                    .threads = 4,
                    .queue_limit = 4096,
                    .low_priority = true}};

  ThreadPool& PoolFor(bool slow) { return slow ? xpath : queries; }
};

// Where and until when a request runs: a lone call, or one step of a batch.
struct Call {
  CallContextPtr context;
  Runtime* runtime = nullptr;
  DeviceContext* device = nullptr;  // Null for a search of a saved dump.
  Instant started;
  Instant limit = Instant::max();  // The end of the enclosing batch.
  size_t max_reply_bytes = 0;
  bool uses_driver = false;

  // Null for a plain read, which is no task.
  TaskStore* store = nullptr;
  TaskRecordPtr record;
  std::string lease_id;
  // Asked before each input.
  std::function<absl::Status()> check_lease;
  // Null without a key. Must succeed before the first input.
  std::function<void(std::function<void(const absl::Status&)>)> commit_key;

  Instant Now() const { return runtime->clock.Now(); }

  void NoteRunning(int step) const {
    if (record) store->NoteRunning(*record, step);
  }
  // With no `observed`, only the screen is noted.
  void NoteSeen(const std::string& observed, const Capture& capture) const {
    if (record)
      store->NoteSeen(*record, observed, capture.screen.value_or(nullptr));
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
