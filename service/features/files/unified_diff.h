#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace uiwire::service {

// A unified diff of one file. No I/O. Immutable.
class UnifiedDiff {
 public:
  // INVALID_ARGUMENT names the line of `diff`.
  static absl::StatusOr<UnifiedDiff> Parse(absl::string_view diff);

  // Whether it needs no old lines, and so can make a file.
  bool creates() const {
    return hunks_.size() == 1 && hunks_[0].before.empty() &&
           hunks_[0].start == 0;
  }

  // A hunk that is not at its stated line must match in exactly one other
  // place. CONFLICT if it does not.
  absl::StatusOr<std::string> Apply(absl::string_view text) const;

 private:
  // Lines keep their endings.
  struct Hunk {
    size_t start = 0;  // From 0.
    std::vector<std::string> before;
    std::vector<std::string> after;
  };

  std::vector<Hunk> hunks_;
  bool only_creates_ = false;
};

}  // namespace uiwire::service
