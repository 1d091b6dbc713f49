#include "service/query/layout/controls.h"

#include <algorithm>
#include <cstdlib>

namespace uiwire::service {
namespace {

// Finds the checkable node of a row. Compose flattens its layouts, so a row is
// often nothing more than siblings at the same height.
class ToggleFinder {
 public:
  explicit ToggleFinder(const Screen& screen) : screen_(screen) {
    for (NodeId id = 0; id < screen.size(); ++id) {
      count_before_.push_back(in_order_.size());
      if (!screen[id].checkable) continue;
      in_order_.push_back(id);
      tallest_ = std::max(tallest_, screen[id].bounds.height());
    }
    count_before_.push_back(in_order_.size());
    by_top_ = in_order_;
    std::ranges::sort(by_top_, {}, [&](NodeId id) { return Top(id); });
  }

  int CountIn(NodeId id) const {
    return count_before_[screen_[id].end] - count_before_[id];
  }

  // `group` is the label's nearest ancestor that holds checkable nodes.
  NodeId Find(NodeId label, NodeId group) const {
    constexpr int64_t kTallestRowInToggles = 4;
    const NodeId first = in_order_[count_before_[group]];
    const Node& row = screen_[group];
    if (CountIn(group) == 1 && !row.scrollable) {
      const bool row_flips_it = row.clickable && !screen_[first].clickable;
      const bool is_row_high =
          row.bounds.height() <=
          kTallestRowInToggles * screen_[first].bounds.height();
      if (row_flips_it || (is_row_high && (row.clickable || label == group ||
                                           IsBeside(label, first)))) {
        return first;
      }
    }
    return label == group ? kNoNode : OnlyLevelWith(label, group);
  }

 private:
  int Top(NodeId id) const { return screen_[id].bounds.top; }

  // In another column, as a two-line label is to its switch.
  bool IsBeside(NodeId label, NodeId toggle) const {
    const Rect& a = screen_[label].bounds;
    const Rect& b = screen_[toggle].bounds;
    return a.right <= b.left || b.right <= a.left;
  }

  NodeId OnlyLevelWith(NodeId label, NodeId group) const {
    const Rect& band = screen_[label].bounds;
    NodeId found = kNoNode;
    for (auto at =
             std::ranges::upper_bound(by_top_, int64_t{band.top} - tallest_, {},
                                      [&](NodeId id) { return Top(id); });
         at != by_top_.end() && Top(*at) < band.bottom; ++at) {
      if (screen_[*at].bounds.bottom <= band.top ||
          !screen_.IsInside(*at, group)) {
        continue;
      }
      if (found != kNoNode) return kNoNode;
      found = *at;
    }
    return found;
  }

  const Screen& screen_;
  std::vector<NodeId> in_order_;
  std::vector<NodeId> by_top_;
  std::vector<int> count_before_;
  int tallest_ = 0;
};

}  // namespace

bool SameRectangle(const Node& a, const Node& b) {
  constexpr int kSlack = 2;
  return std::abs(a.bounds.left - b.bounds.left) <= kSlack &&
         std::abs(a.bounds.top - b.bounds.top) <= kSlack &&
         std::abs(a.bounds.right - b.bounds.right) <= kSlack &&
         std::abs(a.bounds.bottom - b.bounds.bottom) <= kSlack;
}

Controls::Controls(const Scene& scene)
    : screen_(scene.screen()), facts_(screen_.size()) {
  for (NodeId id = 0; id < screen_.size(); ++id) {
    const Node& node = screen_[id];
    Facts& facts = facts_[id];
    facts.roles = RolesOf(screen_, id);
    if (node.parent != kNoNode) {
      const Facts& above = facts_[node.parent];
      facts.row = RecyclesRows(screen_[node.parent]) ? id : above.row;
      if (!above.roles.HasAny({Role::kList, Role::kWebView})) {
        facts.owner = above.owner;
      }
    }
    if (node.clickable || node.long_clickable ||
        (facts.roles.HasAny({Role::kInput, Role::kSlider, Role::kTab}) &&
         facts.owner == kNoNode)) {
      facts.owner = id;
    }
  }
  FindToggles();
  FindCaptions();
}

void Controls::FindToggles() {
  const ToggleFinder finder(screen_);
  std::vector<NodeId> group(screen_.size(), kNoNode);
  for (NodeId id = 0; id < screen_.size(); ++id) {
    const Node& node = screen_[id];
    if (finder.CountIn(id) > 0) {
      group[id] = id;
    } else if (node.parent != kNoNode && Row(id) != id) {
      group[id] = group[node.parent];
    }
    if (node.checkable) {
      facts_[id].toggle = id;
    } else if (Owner(id) != kNoNode && screen_[Owner(id)].checkable) {
      facts_[id].toggle = Owner(id);
    } else if (group[id] != kNoNode && !Roles(id).Has(Role::kInput)) {
      facts_[id].toggle = finder.Find(id, group[id]);
    }
  }
}

void Controls::FindCaptions() {
  // The first text wins; failing that, the first description.
  const auto offer = [&](NodeId control, NodeId words) {
    if (control == kNoNode || Roles(control).Has(Role::kList)) return;
    NodeId& caption = facts_[control].caption;
    if (caption == kNoNode ||
        (screen_[caption].text.empty() && !screen_[words].text.empty())) {
      caption = words;
    }
  };
  for (NodeId id = 0; id < screen_.size(); ++id) {
    if (!IsName(id)) continue;
    offer(Owner(id), id);
    offer(Toggle(id), id);
    offer(Row(id), id);
  }
}

bool Controls::IsEnabled(NodeId id) const {
  if (!screen_[id].enabled || !screen_[Control(id)].enabled) return false;
  if (TakesTouch(id)) return true;
  // A layout of many rows is disabled for other reasons, as for no pull to
  // refresh.
  constexpr int kMostNodes = 12;
  for (NodeId at = id;
       at != Owner(id) && at != kNoNode && screen_[at].end - at <= kMostNodes &&
       !screen_[at].scrollable && !Roles(at).Has(Role::kList) &&
       screen_[at].bounds.area() <= screen_.area().area() / 4;
       at = screen_[at].parent) {
    if (!screen_[at].enabled) return false;
  }
  for (NodeId at = id + 1;
       Owner(id) == kNoNode && at < screen_[id].end &&
       screen_[at].end == screen_[id].end && screen_[at].parent == at - 1 &&
       2 * screen_[at].bounds.area() >= screen_[id].bounds.area();
       ++at) {
    if (!screen_[at].enabled) return false;
  }
  return true;
}

NodeId Controls::WithRole(NodeId id, Role role) const {
  for (const NodeId candidate : {id, Owner(id), Toggle(id)}) {
    if (candidate != kNoNode && Roles(candidate).Has(role)) return candidate;
  }
  return kNoNode;
}

bool Controls::IsName(NodeId id) const {
  return !LocatorText(screen_[id]).empty() && !IsPickerWheel(screen_[id]) &&
         !Roles(id).HasAny({Role::kInput, Role::kSlider, Role::kSwitch});
}

}  // namespace uiwire::service
