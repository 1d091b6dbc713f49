#pragma once

#include <condition_variable>
#include <mutex>

#include "absl/base/thread_annotations.h"

// The standard mutex and lock, with the annotations that let Clang check
// ABSL_GUARDED_BY. ThreadSanitizer cannot see into the system's absl::Mutex.
namespace uiwire::service {

class ABSL_LOCKABLE Mutex : public std::mutex {
 public:
  void lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() { mutex::lock(); }
  void unlock() ABSL_UNLOCK_FUNCTION() { mutex::unlock(); }
};

class ABSL_SCOPED_LOCKABLE MutexLock : public std::unique_lock<std::mutex> {
 public:
  explicit MutexLock(Mutex& m) ABSL_EXCLUSIVE_LOCK_FUNCTION(m)
      : unique_lock(m) {}
  ~MutexLock() ABSL_UNLOCK_FUNCTION() {}
  void lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() { unique_lock::lock(); }
  void unlock() ABSL_UNLOCK_FUNCTION() { unique_lock::unlock(); }
};

#define REQUIRES_LOCK(mutex) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex)

}  // namespace uiwire::service
