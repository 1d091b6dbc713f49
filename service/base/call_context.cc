#include "service/base/call_context.h"

#include <utility>

#include "service/base/node.h"

namespace uiwire::service {

CallContext::CallContext(ProgressListener on_progress, IdentityPtr identity,
                         WallTime deadline, Instant arrived)
    : arrived_(arrived),
      deadline_(deadline),
      id_(NewId(8)),
      identity_(std::move(identity)),
      on_progress_(std::move(on_progress)) {}

void CallContext::Stop(absl::Status why) {
  std::unique_lock lock(mutex_);
  if (!stopped_.ok()) return;
  stopped_ = why;
  const auto callback = std::exchange(on_stop_, nullptr);
  lock.unlock();
  if (callback) callback(why);
}

void CallContext::StopBetweenActions(absl::Status why) {
  std::unique_lock lock(mutex_);
  stop_after_action_ = why;
  if (mid_action_) return;
  lock.unlock();
  Stop(std::move(why));
}

void CallContext::EndAction() {
  std::unique_lock lock(mutex_);
  mid_action_ = false;
  absl::Status why = stop_after_action_;
  lock.unlock();
  if (!why.ok()) Stop(std::move(why));
}

absl::Status CallContext::stopped() const {
  const std::lock_guard lock(mutex_);
  return stopped_;
}

void CallContext::OnStop(std::function<void(const absl::Status&)> callback) {
  std::unique_lock lock(mutex_);
  if (stopped_.ok()) {
    on_stop_.swap(callback);
    return;
  }
  lock.unlock();
  callback(stopped());
}

absl::Status CallContext::BeginInput() {
  const std::lock_guard lock(mutex_);
  if (!stopped_.ok()) return stopped_;
  if (!mid_action_ && !stop_after_action_.ok()) return stop_after_action_;
  input_sent_ = mid_action_ = true;
  return absl::OkStatus();
}

bool CallContext::input_sent() const {
  const std::lock_guard lock(mutex_);
  return input_sent_;
}

void CallContext::Report(const v1::WaitProgress& progress) const {
  if (on_progress_) on_progress_(progress);
}

}  // namespace uiwire::service
