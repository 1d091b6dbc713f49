#include "service/query/touch_point.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "service/query/controls.h"
#include "service/query/target.h"
#include "service/screen/element.h"

namespace uiwire {
namespace {

// Neither node is the other's ancestor.
bool IsDrawnOver(const Screen& screen, NodeId over, NodeId under) {
  while (screen[over].parent != screen[under].parent) {
    NodeId& deeper = screen[over].depth > screen[under].depth ? over : under;
    deeper = screen[deeper].parent;
  }
  const int over_order = screen[over].drawing_order;
  const int under_order = screen[under].drawing_order;
  const bool ordered =
      over_order > 0 && under_order > 0 && over_order != under_order;
  return ordered ? over_order > under_order : over > under;
}

std::optional<Point> ClearPoint(const Screen& screen, const Rect& area,
                                const std::vector<NodeId>& covers) {
  constexpr int kThinnestTouchable = 4;
  constexpr size_t kPartsKept = 64;
  std::vector<Rect> parts = {area};
  bool centre_is_clear = true;
  for (const NodeId id : covers) {
    const Rect& cover = screen[id].shown;
    centre_is_clear &= !cover.Contains(area.center());
    std::vector<Rect> rest;
    for (const Rect& p : parts) {
      if (!p.Overlaps(cover)) {
        rest.push_back(p);
        continue;
      }
      for (const Rect& side : {Rect{p.left, p.top, p.right, cover.top},
                               Rect{p.left, cover.bottom, p.right, p.bottom},
                               Rect{p.left, p.top, cover.left, p.bottom},
                               Rect{cover.right, p.top, p.right, p.bottom}}) {
        if (std::min(side.width(), side.height()) >= kThinnestTouchable) {
          rest.push_back(side);
        }
      }
    }
    std::ranges::stable_sort(rest, std::greater(), &Rect::area);
    rest.resize(std::min(rest.size(), kPartsKept));
    parts = std::move(rest);
  }
  if (centre_is_clear) return area.center();
  if (parts.empty()) return std::nullopt;
  return parts.front().center();
}

}  // namespace

absl::StatusOr<Point> FindTouchPoint(const Scene& scene, NodeId id,
                                     bool through_children) {
  const Screen& screen = scene.screen();
  const Controls& controls = scene.Get<Controls>();
  const Node& target = screen[id];
  if (target.shown.empty()) {
    return FailedCheck("visible",
                       absl::StrCat(DescribeNode(screen, id), " has no bounds"),
                       "A toast can be waited for, but not touched.");
  }
  const NodeId control = controls.Control(id);
  const Rect whole = screen[control].shown;

  // A blocker would take the touch. A hindrance is better avoided but may be
  // harmless: words drawn on top, or the controls inside a plain container.
  std::vector<NodeId> blockers;
  std::vector<NodeId> hindrances;
  for (NodeId other = 0; other < screen.size(); ++other) {
    const Node& node = screen[other];
    if (other == id || screen.IsInside(id, other) ||
        (!node.shown.Overlaps(whole) && !node.shown.Overlaps(target.shown))) {
      continue;
    }
    const bool takes_touch = controls.TakesTouch(other);
    if (screen.IsInside(other, control)) {
      if (takes_touch && !through_children &&
          !SameRectangle(node, screen[control])) {
        const bool is_container = !controls.TakesTouch(control);
        (is_container ? hindrances : blockers).push_back(other);
      }
    } else if ((takes_touch || !LocatorText(node).empty()) &&
               IsDrawnOver(screen, other, id)) {
      (takes_touch ? blockers : hindrances).push_back(other);
    }
  }
  hindrances.insert(hindrances.end(), blockers.begin(), blockers.end());

  for (const std::vector<NodeId>* covers : {&hindrances, &blockers}) {
    for (const Rect& area : {target.shown, whole}) {
      if (area.empty()) continue;
      if (const auto point = ClearPoint(screen, area, *covers)) return *point;
    }
  }
  const NodeId largest = *std::ranges::max_element(blockers, {}, [&](NodeId b) {
    return screen[b].shown.Intersect(target.shown).area();
  });
  return FailedCheck("covered",
                     absl::StrCat(DescribeNode(screen, id), " is covered by ",
                                  DescribeNode(screen, largest), " ",
                                  FormatRect(screen[largest].bounds)),
                     "Dismiss what covers it, or scroll it clear.");
}

}  // namespace uiwire
