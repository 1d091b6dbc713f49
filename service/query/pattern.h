#pragma once

#include <string>

#include "service/query/regex.h"

namespace uiwire::service {

// A regex as Maestro's flows write them: Java's syntax, against a whole value,
// in any case. Threads: any.
class Pattern {
 public:
  // One that does not compile is taken literally. One that needs backtracking
  // is INVALID_ARGUMENT, which names `field`.
  static absl::StatusOr<Pattern> Compile(const std::string& source,
                                         const std::string& field);

  // Also if `text` equals the pattern, or matches with its lines joined.
  absl::StatusOr<bool> MatchesText(absl::string_view text) const;
  // All of `id`, or its part after the last slash.
  absl::StatusOr<bool> MatchesId(absl::string_view id) const;

  bool slow() const { return regex_.slow(); }

 private:
  absl::StatusOr<bool> MatchesWhole(absl::string_view value) const;

  std::string source_;
  Regex regex_;
};

}  // namespace uiwire::service
