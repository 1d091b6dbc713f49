#include "service/tasks/task.h"

#include <utility>

#include "service/base/random.h"

namespace uiwire {

Task::Task(ProgressListener on_progress, Instant arrived)
    : arrived_(arrived),
      id_(RandomHex(8)),
      on_progress_(std::move(on_progress)) {}

void Task::Stop(absl::Status why) {
  std::unique_lock lock(mutex_);
  if (!stopped_.ok()) return;
  stopped_ = why;
  const auto callback = std::exchange(on_stop_, nullptr);
  lock.unlock();
  if (callback) callback(why);
}

absl::Status Task::stopped() const {
  const std::lock_guard lock(mutex_);
  return stopped_;
}

void Task::OnStop(std::function<void(const absl::Status&)> callback) {
  std::unique_lock lock(mutex_);
  if (stopped_.ok()) {
    on_stop_.swap(callback);
    return;
  }
  lock.unlock();
  callback(stopped());
}

absl::Status Task::BeginInput() {
  const std::lock_guard lock(mutex_);
  input_sent_ |= stopped_.ok();
  return stopped_;
}

bool Task::input_sent() const {
  const std::lock_guard lock(mutex_);
  return input_sent_;
}

void Task::Report(const v1::WaitProgress& progress) const {
  if (on_progress_) on_progress_(progress);
}

}  // namespace uiwire
