#pragma once

#include <memory>
#include <vector>

#include "service/base/thread_pool.h"
#include "service/devices/worker.h"
#include "service/features/logs/log_lines.h"

namespace uiwire::service {

// Both methods run on the follower's thread, and must not block.
class LogSubscriber {
 public:
  virtual ~LogSubscriber() = default;
  virtual void OnLines(const LogLines& lines) = 0;
  virtual void OnFailure(const absl::Status& failure) = 0;
};

// The one reader of a phone's log, which runs while it has subscribers, and
// resumes where it was if it is cut off. Ownership: borrows the worker.
// Threads: any.
class LogFollower {
 public:
  LogFollower(Worker& worker, const Clock& clock)
      : worker_(worker), clock_(clock) {}

  // If it is the first, the log is read from `phone_time`.
  void Subscribe(std::shared_ptr<LogSubscriber> subscriber, int64_t phone_time);
  void Unsubscribe(const LogSubscriber* subscriber);

 private:
  // From the first subscriber to the last. The follower's lock guards it.
  struct Run {
    std::vector<std::shared_ptr<LogSubscriber>> subscribers;
    DeviceSession session;
  };

  void Follow(Run& run, LogCursor cursor);
  absl::Status ReadUntilCut(Run& run, Logs& logs, LogCursor& cursor);

  Worker& worker_;
  const Clock& clock_;
  Mutex mutex_;
  std::condition_variable abandoned_;
  std::shared_ptr<Run> run_ ABSL_GUARDED_BY(mutex_);
  ThreadPool thread_{{.name = "logcat"}};
};

}  // namespace uiwire::service
