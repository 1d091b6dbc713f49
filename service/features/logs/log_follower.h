#pragma once

#include <memory>
#include <vector>
#include "service/base/thread_pool.h"
#include "service/devices/worker.h"
#include "service/drivers/android/logs/logcat.h"

namespace uiwire::service {

// Both methods run on the follower's thread, and must not block.
class LogSubscriber {
 public:
  virtual ~LogSubscriber() = default;
  virtual void OnLines(const std::vector<LogLinePtr>& lines) = 0;
  virtual void OnFailure(const absl::Status& failure) = 0;
};

// One phone's one `logcat`, which runs while it has subscribers, and resumes
// where it was if it is cut off. Ownership: borrows the worker. Threads: any.
class LogFollower {
 public:
  explicit LogFollower(Worker& worker) : worker_(worker) {}

  // If it is the first, the log is read from `phone_time`.
  void Subscribe(std::shared_ptr<LogSubscriber> subscriber, int64_t phone_time);
  void Unsubscribe(const LogSubscriber* subscriber);

 private:
  // From the first subscriber to the last. The follower's lock guards it.
  struct Session {
    std::vector<std::shared_ptr<LogSubscriber>> subscribers;
    std::shared_ptr<DeviceShell> shell;
  };

  void Follow(Session& session, LogCursor cursor);
  absl::Status ReadUntilCut(Session& session, const DeviceShell& shell,
                            LogCursor& cursor);

  Worker& worker_;
  Mutex mutex_;
  std::shared_ptr<Session> session_ ABSL_GUARDED_BY(mutex_);
  ThreadPool thread_{{.name = "logcat"}};
};

}  // namespace uiwire::service
