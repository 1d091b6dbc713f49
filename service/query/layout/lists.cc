#include "service/query/layout/lists.h"

#include <algorithm>
#include <span>
#include <tuple>
#include <vector>

#include "absl/strings/match.h"
#include "service/query/layout/controls.h"
#include "service/query/layout/touch_point.h"

namespace uiwire::service {
namespace {

// The list's visible children, looking through wrappers that are an only child.
std::vector<NodeId> RowsOf(const Screen& screen, NodeId list) {
  while (true) {
    std::vector<NodeId> rows;
    for (NodeId id = list + 1; id < screen[list].end; id = screen[id].end) {
      if (!screen[id].shown.empty()) rows.push_back(id);
    }
    if (rows.size() != 1 || screen[rows[0]].end == rows[0] + 1 ||
        (screen[rows[0]].scrollable && screen[list].scrollable))
      return rows;
    list = rows[0];
  }
}

bool MayMoveAlong(const Screen& screen, NodeId list, Axis axis) {
  if (axis == Axis::kUnknown) return true;
  const Axis own = AxisOf(screen, list);
  return own == axis || own == Axis::kUnknown;
}

bool SaysTheSame(const Screen& screen, NodeId a, NodeId b) {
  const auto subtree = [&](NodeId id) {
    return std::span(screen.nodes()).subspan(id, screen[id].end - id);
  };
  return std::ranges::equal(subtree(a), subtree(b), {}, LocatorText,
                            LocatorText);
}

}  // namespace

Axis AxisOf(const Screen& screen, NodeId list) {
  const Node& node = screen[list];
  if (const Axis axis = AxisOfClass(node); axis != Axis::kUnknown) return axis;
  bool stacked = false;
  bool side_by_side = false;
  const std::vector<NodeId> rows = RowsOf(screen, list);
  for (size_t i = 1; i < rows.size(); ++i) {
    const Rect& a = screen[rows[i - 1]].shown;
    const Rect& b = screen[rows[i]].shown;
    // iOS lists its scroll bars among the rows.
    if (a.Intersect(b).area() > std::min(a.area(), b.area()) / 2) continue;
    stacked |= b.center().y >= a.bottom;
    side_by_side |= b.center().y < a.bottom && b.center().x >= a.right;
  }
  if (stacked && side_by_side) {
    // A grid. Most move up and down, but a shelf is wider than it is tall.
    return node.shown.width() > node.shown.height() ? Axis::kUnknown
                                                    : Axis::kVertical;
  }
  if (stacked || side_by_side)
    return stacked ? Axis::kVertical : Axis::kHorizontal;
  return node.parent != kNoNode &&
                 absl::EndsWith(screen[node.parent].class_name, "ViewPager")
             ? Axis::kHorizontal
             : Axis::kUnknown;
}

NodeId ListAround(const Screen& screen, NodeId id, Axis axis) {
  do {
    id = screen[id].parent;
  } while (id != kNoNode &&
           !(screen[id].scrollable && !screen[id].shown.empty() &&
             MayMoveAlong(screen, id, axis)));
  return id;
}

NodeId MainList(const Scene& scene, Axis axis) {
  const Screen& screen = scene.screen();
  NodeId best = kNoNode;
  std::tuple<bool, bool, int64_t> best_rank;
  for (NodeId id = 0; id < screen.size(); ++id) {
    const Node& node = screen[id];
    if (!node.scrollable || node.shown.empty() || !node.in_front) continue;
    if (std::tuple(true, true, node.shown.area()) < best_rank) continue;
    const ClearArea clear = FindClearArea(scene, id);
    // A floating button does not make a list count for less.
    const int64_t area = 2 * clear.area.area() > node.shown.area()
                             ? node.shown.area()
                             : clear.area.area();
    const std::tuple rank(MayMoveAlong(screen, id, axis), !clear.maybe_covered,
                          area);
    // Among equals the inner one: a page's list, not the pager around it.
    if (area > 0 && rank >= best_rank) {
      best = id;
      best_rank = rank;
    }
  }
  return best;
}

ListChange CompareLists(const Screen& before, const Screen& after,
                        const Rect& area) {
  if (before.size() != after.size()) return ListChange::kMoved;
  int changed_strings = 0;
  for (NodeId id = 0; id < before.size(); ++id) {
    const Rect& was = before[id].bounds;
    const Rect& now = after[id].bounds;
    if (!was.Overlaps(area) && !now.Overlaps(area)) continue;
    const bool reworded = LocatorText(before[id]) != LocatorText(after[id]);
    changed_strings += reworded;
    // New words may be wider than the old.
    if (was != now && !(reworded && was.top == now.top))
      return ListChange::kMoved;
  }
  return changed_strings > 1    ? ListChange::kMoved
         : changed_strings == 1 ? ListChange::kOneString
                                : ListChange::kNone;
}

bool CanMoveUnseen(const Screen& screen, NodeId list, Axis axis) {
  const std::vector<NodeId> rows = RowsOf(screen, list);
  if (rows.empty()) return true;
  const auto size = [&](NodeId id) {
    return Along(axis, screen[id].bounds).size();
  };
  // The list's padding leaves a margin around a node that is cut at both ends.
  const int nearly_all = Along(axis, screen[list].shown).size() * 0.9;
  const auto spans_it = [&](NodeId id) {
    return screen[id].end == id + 1 && size(id) >= nearly_all &&
           screen[list].shown.Encloses(screen[id].bounds);
  };
  if (std::ranges::all_of(rows, spans_it)) return true;
  return rows.size() > 1 && std::ranges::all_of(rows, [&](NodeId row) {
           return size(row) == size(rows[0]) &&
                  SaysTheSame(screen, row, rows[0]);
         });
}

bool IsLoadingMore(const Scene& scene, NodeId list, Axis axis) {
  const Screen& screen = scene.screen();
  const Rect& area = screen[list].shown;
  const std::vector<NodeId> rows = RowsOf(screen, list);
  const auto is_in = [&](NodeId id, NodeId row) {
    return id == row || screen.IsInside(id, row);
  };
  for (NodeId id = 0; id < screen.size(); ++id) {
    if (!screen[id].shown.Overlaps(area) ||
        !scene.Get<Controls>().Roles(id).Has(Role::kProgressBar))
      continue;
    if (!screen.IsInside(id, list) || rows.empty()) return true;
    // A bar in a row like any other is that row's own, as a download's is.
    const auto is_odd_end = [&](NodeId row, NodeId other) {
      return is_in(id, row) &&
             (rows.size() == 1 ||
              screen[row].end - row != screen[other].end - other ||
              Along(axis, screen[row].bounds).size() !=
                  Along(axis, screen[other].bounds).size() ||
              scene.Get<Controls>().Caption(row) == kNoNode);
    };
    if (is_odd_end(rows.back(), rows[(rows.size() - 1) / 2]) ||
        is_odd_end(rows.front(), rows[rows.size() / 2]))
      return true;
  }
  return false;
}

bool IsSliver(const Screen& screen, NodeId id, NodeId list, Axis axis) {
  const Extent shown = Along(axis, screen[id].shown);
  const Extent edges = Along(axis, screen[list].shown);
  if ((shown.start <= edges.start) == (shown.end >= edges.end)) return false;
  std::vector<int> sizes;
  for (NodeId other = list + 1; other < screen[list].end; ++other) {
    if (other != id && !screen[other].shown.empty() &&
        screen[other].depth == screen[id].depth &&
        screen[other].class_name == screen[id].class_name)
      sizes.push_back(Along(axis, screen[other].bounds).size());
  }
  std::ranges::sort(sizes);
  const int usual = sizes.empty() ? Along(axis, screen.area()).size() / 40
                                  : sizes[sizes.size() / 2];
  return shown.size() <
         0.75 * std::max(usual, Along(axis, screen[id].bounds).size());
}

}  // namespace uiwire::service
