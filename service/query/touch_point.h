#pragma once

#include "absl/status/statusor.h"
#include "service/query/scene.h"

namespace uiwire {

// Where to touch a visible node so that its own control gets the touch: its
// centre, or the middle of its largest part that nothing covers.
// NOT_ACTIONABLE, naming the cover, if there is no such part. With
// `through_children`, the controls inside the node are no obstacle.
absl::StatusOr<Point> FindTouchPoint(const Scene& scene, NodeId id,
                                     bool through_children = false);

}  // namespace uiwire
