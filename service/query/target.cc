#include "service/query/target.h"

#include <algorithm>

#include "service/base/error.h"
#include "service/query/flow_filters.h"
#include "service/query/layout/controls.h"
#include "service/query/layout/touch_point.h"
#include "service/query/near_miss.h"
#include "service/query/unique_locator.h"
#include "service/screen/element.h"

namespace uiwire::service {
namespace {

// A control that repeats the words of the label inside it is one target.
bool IsOneElement(const Scene& scene, const std::vector<NodeId>& nodes) {
  if (nodes.size() < 2) return nodes.size() == 1;
  const Screen& screen = scene.screen();
  const auto echoes_first = [&](NodeId id) {
    return screen[id].is_echo && screen.IsInside(id, nodes[0]) &&
           screen[id].text == screen[nodes[0]].text;
  };
  if (std::all_of(nodes.begin() + 1, nodes.end(), echoes_first)) return true;
  const NodeId owner = scene.Get<Controls>().Owner(nodes[1]);
  return nodes.size() == 2 && owner == nodes[0] &&
         !LocatorText(screen[owner]).empty() &&
         LocatorText(screen[owner]) == LocatorText(screen[nodes[1]]);
}

// Drops the matches that are covered, unless all are.
std::vector<NodeId> Uppermost(const Scene& scene,
                              const std::vector<NodeId>& nodes) {
  // With more than this, there is no one match to find.
  constexpr size_t kMostCompared = 16;
  if (nodes.size() < 2) return nodes;
  std::vector<NodeId> clear;
  for (const NodeId id : nodes) {
    if (!IsCovered(scene, id)) clear.push_back(id);
    if (clear.size() > kMostCompared) return nodes;
  }
  std::vector<NodeId> top;
  for (const NodeId id : clear) {
    if (std::ranges::none_of(clear, [&](NodeId other) {
          return IsUnderContainerOf(scene, id, other);
        }))
      top.push_back(id);
  }
  return top.empty() ? nodes : top;
}

NodeId PickFirst(const Scene& scene, const std::vector<NodeId>& visible) {
  std::vector<NodeId> in_front = visible;
  std::erase_if(in_front,
                [&](NodeId id) { return !scene.screen()[id].in_front; });
  return FirstClickable(
      scene.screen(), Uppermost(scene, in_front.empty() ? visible : in_front));
}

absl::Status Ambiguous(const Scene& scene, const Selector& selector,
                       const std::vector<NodeId>& nodes) {
  constexpr size_t kListed = 10;
  Error error(v1::REASON_AMBIGUOUS_LOCATOR, selector.description(), " matches ",
              nodes.size(), " elements");
  error.Detail("match_count", nodes.size()).Detail("check", "unique");
  for (size_t i = 0; i < std::min(nodes.size(), kListed); ++i) {
    const std::string locator = UniqueLocator(scene, nodes[i]);
    error.Detail(absl::StrCat("locator_", i + 1), locator)
        .Append(absl::StrCat("\n  ", i + 1, ". ",
                             DescribeNode(scene.screen(), nodes[i]), " ",
                             FormatRect(scene.screen()[nodes[i]].bounds),
                             "  only this one: `", locator, "`"));
  }
  if (nodes.size() > kListed) {
    error.Append(absl::StrCat("\n  and ", nodes.size() - kListed, " more"));
  }
  return error;
}

}  // namespace

std::vector<NodeId> VisibleAmong(const Screen& screen,
                                 std::vector<NodeId> nodes) {
  std::erase_if(nodes, [&](NodeId id) { return !screen[id].visible; });
  return nodes;
}

bool HasSeveralTargets(const Scene& scene, const Matches& matches) {
  const std::vector<NodeId> visible =
      VisibleAmong(scene.screen(), matches.nodes);
  return !visible.empty() && !IsOneElement(scene, visible);
}

NodeId VisibleTarget(const Scene& scene, const Selector& selector,
                     const Matches& matches) {
  const Screen& screen = scene.screen();
  const std::vector<NodeId> visible = VisibleAmong(screen, matches.nodes);
  if (visible.empty()) return kNoNode;
  if (IsOneElement(scene, visible)) return visible[0];
  if (selector.pick_first()) return PickFirst(scene, visible);
  const std::vector<NodeId> whole =
      Uppermost(scene, VisibleAmong(screen, matches.whole));
  const std::vector<NodeId> top = Uppermost(scene, visible);
  // A covered "Allow" loses to a match on the page above it, but not to the
  // "Don't allow" beside it.
  if (IsOneElement(scene, top) &&
      (whole.empty() || IsUnderContainerOf(scene, whole[0], top[0])))
    return top[0];
  return IsOneElement(scene, whole) ? whole[0] : kNoNode;
}

absl::StatusOr<NodeId> ChooseTarget(const Scene& scene,
                                    const Selector& selector,
                                    const Matches& matches) {
  const Screen& screen = scene.screen();
  if (matches.stale_ref != 0) return StaleRefError(matches);
  if (matches.nodes.empty()) {
    return Error(v1::REASON_ELEMENT_NOT_FOUND, DescribeMiss(scene, selector))
        .Because(Cause::kTargetAbsent);
  }
  const std::vector<NodeId> visible = VisibleAmong(screen, matches.nodes);
  if (visible.empty()) {
    // A code's cells are often drawn for a field of no size, which has focus.
    if (const NodeId field = FocusedField(screen);
        matches.nodes == std::vector{field})
      return field;
    return NotVisible(absl::StrCat(DescribeNode(screen, matches.nodes[0]),
                                   " is in the tree but not visible"),
                      "Scroll to it first.");
  }
  if (const NodeId id = VisibleTarget(scene, selector, matches); id != kNoNode)
    return id;
  const std::vector<NodeId> top = Uppermost(scene, visible);
  return Ambiguous(scene, selector, top.size() > 1 ? top : visible);
}

}  // namespace uiwire::service
