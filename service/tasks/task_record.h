#pragma once

#include <memory>
#include <string>
#include <vector>

#include "service/base/call_context.h"
#include "service/base/mutex.h"
#include "service/screen/screen.h"
#include "service/tasks/typed_text.h"
#include "service/tasks/wait_log.h"
#include "uiwire/v1/task.pb.h"

namespace uiwire::service {

// A screen as a failed task keeps it. Redacting waits until someone asks, since
// tasks often fail on the timer's thread. Threads: any.
class KeptScreen {
 public:
  explicit KeptScreen(std::string redacted)
      : size_(redacted.size()), xml_(std::move(redacted)) {}
  KeptScreen(ScreenPtr screen, std::shared_ptr<const TypedText> typed)
      : size_(screen->xml().size()),
        screen_(std::move(screen)),
        typed_(std::move(typed)) {}

  size_t size() const { return size_; }

  const std::string& xml() {
    const MutexLock lock(mutex_);
    if (screen_)
      xml_ = typed_->ScrubXml(std::exchange(screen_, nullptr)->xml());
    return xml_;
  }

 private:
  const size_t size_;
  Mutex mutex_;
  ScreenPtr screen_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<const TypedText> typed_;
  std::string xml_ ABSL_GUARDED_BY(mutex_);
};

// What is known about one task. The TaskStore's lock guards it.
struct TaskRecord {
  int64_t sequence = 0;  // Rises with arrival, across restarts.
  bool keyed = false;
  v1::TaskInfo brief;
  std::vector<std::string> progress;
  std::vector<std::shared_ptr<const v1::StepResult>> results;
  std::shared_ptr<KeptScreen> last_screen;
  size_t bytes = 0;  // Counted against the store's limit once it has ended.

  // Only while it is live.
  struct Live {
    CallContextPtr context;
    std::shared_ptr<const TypedText> typed;
    WaitLog log;
    ScreenPtr screen;
    std::vector<std::function<void()>> on_end;
  };
  std::shared_ptr<Live> live;
};

using TaskRecordPtr = std::shared_ptr<TaskRecord>;

}  // namespace uiwire::service
