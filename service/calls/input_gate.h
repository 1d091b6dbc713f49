#pragma once

#include "service/calls/call.h"

namespace uiwire::service {

// Everything that must hold before a call changes anything on a device: its key
// is on disk, its time has not run out, its lease is in force, and it has not
// been stopped. All input passes through one of these. Threads: any.
class InputGate {
 public:
  InputGate(Call call, Instant send_by)
      : call_(std::move(call)), send_by_(send_by) {}

  // Waits until it is known which phone this is, and puts the call's key on
  // disk if it has one and has sent nothing yet. It blocks, so it comes before
  // the input is handed to the device's worker.
  static absl::Status Prepare(const Call& call, Instant deadline);

  // Asked at the last moment. OK means that the input counts as sent.
  absl::Status Pass();

  enum class Outcome { kNotSent, kTooLate, kSent };
  // Fails every later Pass(), so the answer is final.
  Outcome Close();

  static absl::Status NothingSent();

 private:
  const Call call_;
  const Instant send_by_;
  Mutex mutex_;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
  Outcome outcome_ ABSL_GUARDED_BY(mutex_) = Outcome::kNotSent;
};

// For what must be on disk before input: blocks until `start` has called what
// it is given. A failure's message begins with `so`.
absl::Status AwaitWritten(
    const Call& call, Instant deadline, const char* so,
    const std::function<void(std::function<void(const absl::Status&)>)>& start);

}  // namespace uiwire::service
