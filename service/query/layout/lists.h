// What the tree tells about a scrolling list.
#pragma once

#include "service/query/layout/scene.h"
#include "service/screen/role.h"

namespace uiwire::service {

// Where a rectangle starts and ends along an axis.
struct Extent {
  int start;
  int end;
  int size() const { return end - start; }
};
inline Extent Along(Axis axis, const Rect& r) {
  return axis == Axis::kHorizontal ? Extent{r.left, r.right}
                                   : Extent{r.top, r.bottom};
}

// The way that a list moves, by its class or by how its rows lie.
Axis AxisOf(const Screen& screen, NodeId list);

// The nearest ancestor that scrolls along `axis`, or along any if that is
// unknown. kNoNode if there is none.
NodeId ListAround(const Screen& screen, NodeId id, Axis axis = Axis::kUnknown);

// The list with the largest uncovered part, among those that may move along
// `axis`. kNoNode if none can be touched.
NodeId MainList(const Scene& scene, Axis axis);

// How the part of the screen in `area` differs between two captures. One
// changed string may be a clock, or the only words on a new page.
enum class ListChange { kNone, kOneString, kMoved };
ListChange CompareLists(const Screen& before, const Screen& after,
                        const Rect& area);

// Whether the list could scroll and leave its tree as it is: one node spans all
// of it, or its rows are whole and all alike.
bool CanMoveUnseen(const Screen& screen, NodeId list, Axis axis);

// Whether a progress indicator says that more rows are on their way.
bool IsLoadingMore(const Scene& scene, NodeId list, Axis axis);

// Whether only a small part of a node has come in at the edge of its list.
// Android reports that part as the node's bounds, so its neighbours are the
// measure.
bool IsSliver(const Screen& screen, NodeId id, NodeId list, Axis axis);

}  // namespace uiwire::service
