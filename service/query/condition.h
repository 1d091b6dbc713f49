#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "service/base/clock.h"
#include "service/query/selector.h"
#include "uiwire/v1/ui.pb.h"

namespace uiwire::service {

// What one screen says about one expectation.
struct Observation {
  bool holds = false;
  int match_count = 0;
  std::vector<NodeId> elements;  // Those that the condition is about.
  std::string observed;          // One line.
  // What the target holds, if it is a field. For the caller's eyes only.
  std::string field_value;
  // Set when the question itself was at fault: an ambiguous locator, a stale
  // ref
  // or a query that did not finish. It is a better error than TIMEOUT, should
  // the wait end here.
  absl::Status obstacle;
  // The screen hides what was asked about, so a miss proves nothing.
  bool inconclusive = false;
  bool permanent = false;  // No later screen can remove `obstacle`.
};

// A checked and compiled v1::Expectation. Threads: any.
class Expectation {
 public:
  // Errors are INVALID_ARGUMENT, and name the part of `field` at fault.
  static absl::StatusOr<Expectation> Compile(const v1::Expectation& expectation,
                                             const std::string& field);

  // An empty screen satisfies nothing. A lock screen or a tree that was cut
  // proves no absence.
  // CONDITION_IDLE is about several screens, so it never holds here.
  Observation Observe(const Scene& scene) const;

  v1::Condition condition() const { return proto_.condition(); }
  bool negated() const { return proto_.negate(); }
  Duration idle_time() const;
  const std::optional<Selector>& selector() const { return selector_; }
  bool slow() const { return selector_ && selector_->slow(); }

  // "`text=Sign in` to be enabled".
  std::string Describe() const;

 private:
  void ObserveMatches(const Scene& scene, const Matches& matches,
                      Observation& seen) const;
  void ObserveTarget(const Scene& scene, const Matches& matches,
                     Observation& seen) const;

  v1::Expectation proto_;
  std::optional<Selector> selector_;
};

}  // namespace uiwire::service
