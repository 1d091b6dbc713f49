#include "service/base/call_context.h"

#include <tuple>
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
  MutexLock lock(mutex_);
  if (!stopped_.ok()) return;
  stopped_ = why;
  const auto callbacks = std::exchange(on_stop_, {});
  lock.unlock();
  for (auto at = callbacks.rbegin(); at != callbacks.rend(); ++at) {
    if (const auto callback = at->lock()) (*callback)(why);
  }
}

void CallContext::StopBetweenActions(absl::Status why) {
  MutexLock lock(mutex_);
  stop_after_action_ = why;
  if (mid_action_) return;
  lock.unlock();
  Stop(std::move(why));
}

void CallContext::EndAction() {
  MutexLock lock(mutex_);
  mid_action_ = false;
  absl::Status why = stop_after_action_;
  lock.unlock();
  if (!why.ok()) Stop(std::move(why));
}

absl::Status CallContext::stopped() const {
  const MutexLock lock(mutex_);
  return stopped_;
}

StopHandle CallContext::OnStop(StopCallback callback) {
  auto handle = std::make_shared<StopCallback>(std::move(callback));
  MutexLock lock(mutex_);
  std::erase_if(on_stop_, [](const auto& other) { return other.expired(); });
  on_stop_.push_back(handle);
  const absl::Status why = stopped_;
  lock.unlock();
  if (!why.ok()) (*handle)(why);
  return handle;
}

absl::Status CallContext::BeginInput() {
  const MutexLock lock(mutex_);
  if (!stopped_.ok()) return stopped_;
  if (!mid_action_ && !stop_after_action_.ok()) return stop_after_action_;
  before_input_ = {input_sent_, mid_action_};
  input_sent_ = mid_action_ = true;
  return absl::OkStatus();
}

void CallContext::RetractInput() {
  const MutexLock lock(mutex_);
  std::tie(input_sent_, mid_action_) = before_input_;
}

bool CallContext::input_sent() const {
  const MutexLock lock(mutex_);
  return input_sent_;
}

void CallContext::Report(const v1::WaitProgress& progress) const {
  if (on_progress_) on_progress_(progress);
}

}  // namespace uiwire::service
