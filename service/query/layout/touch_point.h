// Which parts of a node a finger can reach.
#pragma once

#include "absl/status/statusor.h"
#include "service/query/layout/checks.h"
#include "service/query/layout/scene.h"

namespace uiwire::service {

struct TouchPoint {
  Point point;
  // Something lies over it that may or may not take the touch.
  bool maybe_covered = false;
};

// The controls inside a list or a pad do not stop a swipe that is meant for it.
enum class Touch { kTap, kSwipe };

// Where to touch a visible node so that its own control gets the touch: its
// centre, or the middle of its largest part that nothing covers.
// NOT_ACTIONABLE, naming the cover, if there is no such part.
absl::StatusOr<TouchPoint> FindTouchPoint(const Scene& scene, NodeId id,
                                          Touch touch = Touch::kTap);

// As above, for one given point of the node.
absl::StatusOr<TouchPoint> CheckTouchPoint(const Scene& scene, NodeId id,
                                           Point point, Touch touch);

// The largest part of a node in which a swipe would reach it. Empty if none.
struct ClearArea {
  Rect area;
  bool maybe_covered = false;
};
ClearArea FindClearArea(const Scene& scene, NodeId id);

// Whether windows and controls that are not its own cover all of a node.
bool IsCovered(const Scene& scene, NodeId id);

// Whether all of `under` lies beneath a container that holds `over`.
bool IsUnderContainerOf(const Scene& scene, NodeId under, NodeId over);

}  // namespace uiwire::service
