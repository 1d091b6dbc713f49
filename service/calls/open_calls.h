#pragma once

#include "absl/container/flat_hash_set.h"
#include "service/base/call_context.h"

namespace uiwire::service {

// The calls that one part of the service has under way, so that it can end them
// when it shuts down. Threads: any.
class OpenCalls {
 public:
  // SHUTTING_DOWN after Close().
  absl::Status Add(const CallContextPtr& call);
  void Remove(const CallContextPtr& call);

  // Refuses new calls, and stops the open ones that are not in mid-action.
  void Close();
  bool closed() const;
  // Returns false if some are still open after `patience`.
  bool AwaitEmpty(Duration patience);
  // Closes, stops the rest after `grace`, and returns once all are removed.
  void Drain(Duration grace = {});

 private:
  std::vector<CallContextPtr> RefuseMore();

  mutable Mutex mutex_;
  std::condition_variable emptied_;
  absl::flat_hash_set<CallContextPtr> open_ ABSL_GUARDED_BY(mutex_);
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace uiwire::service
