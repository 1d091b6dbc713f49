#include "service/calls/open_calls.h"

#include "service/base/error.h"

namespace uiwire::service {

absl::Status OpenCalls::Add(const CallContextPtr& call) {
  const MutexLock lock(mutex_);
  if (closed_) return ShuttingDown();
  open_.insert(call);
  return absl::OkStatus();
}

void OpenCalls::Remove(const CallContextPtr& call) {
  const MutexLock lock(mutex_);
  open_.erase(call);
  if (open_.empty()) emptied_.notify_all();
}

bool OpenCalls::closed() const {
  const MutexLock lock(mutex_);
  return closed_;
}

std::vector<CallContextPtr> OpenCalls::RefuseMore() {
  const MutexLock lock(mutex_);
  closed_ = true;
  return {open_.begin(), open_.end()};
}

void OpenCalls::Close() {
  for (const auto& call : RefuseMore())
    call->StopBetweenActions(ShuttingDown());
}

bool OpenCalls::AwaitEmpty(Duration patience) {
  MutexLock lock(mutex_);
  return emptied_.wait_for(
      lock, patience, [&]() REQUIRES_LOCK(mutex_) { return open_.empty(); });
}

void OpenCalls::Drain(Duration grace) {
  Close();
  AwaitEmpty(grace);
  for (const auto& call : RefuseMore()) call->Stop(ShuttingDown());
  MutexLock lock(mutex_);
  while (!open_.empty()) emptied_.wait(lock);
}

}  // namespace uiwire::service
