#pragma once

#include "absl/status/statusor.h"
#include "service/query/selector.h"

namespace uiwire::service {

// The one visible element that an action or a state condition is about. Among
// several, those that are covered lose, and then a single whole-value match
// wins. Nothing else is guessed, unless the selector says to pick the first.
//   STALE_REF          A ref in the selector no longer resolves.
//   ELEMENT_NOT_FOUND  Nothing matches. The message offers near misses.
//   NOT_ACTIONABLE     No match is visible.
//   AMBIGUOUS_LOCATOR  The message lists each match with its own locator.
absl::StatusOr<NodeId> ChooseTarget(const Scene& scene,
                                    const Selector& selector,
                                    const Matches& matches);

// What ChooseTarget() takes among the visible matches, or kNoNode.
NodeId VisibleTarget(const Scene& scene, const Selector& selector,
                     const Matches& matches);

// Whether those are more than one element.
bool HasSeveralTargets(const Scene& scene, const Matches& matches);

std::vector<NodeId> VisibleAmong(const Screen& screen,
                                 std::vector<NodeId> nodes);

}  // namespace uiwire::service
