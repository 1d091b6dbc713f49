#pragma once

#include <vector>

#include "service/screen/screen.h"

namespace uiwire::service {

enum class Side { kBelow, kAbove, kLeftOf, kRightOf };

// The candidates that are, for some anchor, the nearest one wholly on `side`
// of it and overlapping it on the other axis. Equally near ones all count.
// Nodes with no area take no part. Takes O(n log n) for usual layouts.
std::vector<NodeId> NearestOnSide(const Screen& screen,
                                  const std::vector<NodeId>& candidates,
                                  const std::vector<NodeId>& anchors,
                                  Side side);

}  // namespace uiwire::service
