#pragma once

#include <string>

#include "adb/transport.h"

namespace uiwire::adb {

// The start and the end of a stream of any length.
class BoundedOutput {
 public:
  explicit BoundedOutput(size_t limit) : half_(limit / 2) {}

  void Append(absl::string_view bytes);

  std::string Text() const;
  size_t omitted() const { return total_ - std::min(total_, 2 * half_); }

 private:
  size_t half_;
  size_t total_ = 0;
  std::string head_;
  std::string tail_;  // Trimmed only now and then.
};

// Runs shell source that may take long or start other programs, on a socket of
// its own, and returns its exit code. If the socket closes first, for whatever
// reason, the device kills its process group. Errors are marked as Shell's are.
absl::StatusOr<int> RunJob(const Transport& transport,
                           absl::string_view command, BoundedOutput& out,
                           BoundedOutput& err, Deadline deadline);

}  // namespace uiwire::adb
