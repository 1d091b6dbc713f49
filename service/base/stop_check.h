#pragma once

#include <functional>
#include <utility>

#include "absl/status/status.h"

namespace uiwire::service {

// Lets a long computation learn that nobody wants its result any more, without
// every function between the two passing that on. While one of these exists,
// CheckStop() on the same thread asks it.
class StopCheck {
 public:
  explicit StopCheck(std::function<absl::Status()> check)
      : check_(std::move(check)), outer_(std::exchange(current_, this)) {}
  StopCheck(const StopCheck&) = delete;
  ~StopCheck() { current_ = outer_; }

 private:
  friend absl::Status CheckStop();

  static inline thread_local const StopCheck* current_ = nullptr;
  const std::function<absl::Status()> check_;
  const StopCheck* const outer_;
};

// An error means that the computation should end with it.
inline absl::Status CheckStop() {
  const StopCheck* scope = StopCheck::current_;
  return scope == nullptr ? absl::OkStatus() : scope->check_();
}

}  // namespace uiwire::service
