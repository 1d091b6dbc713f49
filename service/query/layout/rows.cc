#include "service/query/layout/rows.h"

#include <algorithm>
#include <tuple>

#include "absl/hash/hash.h"

namespace uiwire::service {
namespace {

// These bound the work for one node of a huge screen.
constexpr size_t kMostRowWords = 16;
constexpr int kMostWordsExamined = 256;
constexpr int kMostLevelsUp = 12;

}  // namespace

Rows::Rows(const Scene& scene)
    : screen_(scene.screen()), controls_(scene.Get<Controls>()) {
  using Look =
      std::tuple<absl::string_view, absl::string_view, absl::string_view>;
  for (NodeId id = 0; id < screen_.size(); ++id) {
    const Node& node = screen_[id];
    if (controls_.IsName(id) && node.in_front) {
      words_.push_back(id);
      if (!node.shown.empty()) by_bottom_.push_back(id);
    }
    const NodeId name = controls_.IsName(id) ? id
                        : controls_.TakesTouch(id) && !node.checkable
                            ? controls_.Caption(id)
                            : kNoNode;
    looks_.push_back(absl::Hash<Look>()(
        {node.class_name, node.resource_id,
         name == kNoNode ? "" : LocatorText(screen_[name])}));
    if (controls_.TakesTouch(id) || node.checkable || name != kNoNode)
      twins_[looks_.back()].push_back(id);
  }
  std::ranges::stable_sort(by_bottom_, {},
                           [&](NodeId id) { return screen_[id].shown.bottom; });
  FindItems();
}

// An item is a child of a recycling list, or one of a run of like containers.
void Rows::FindItems() {
  std::vector<bool> repeats(screen_.size());
  for (NodeId id = 0; id < screen_.size(); ++id) {
    const Node& node = screen_[id];
    if (node.end == screen_.size() || node.parent == kNoNode) continue;
    const Node& next = screen_[node.end];
    const bool is_beside_or_below =
        node.bounds.top == next.bounds.top
            ? std::abs(node.bounds.width() - next.bounds.width()) <= 2
            : node.bounds.left == next.bounds.left;
    if (next.parent == node.parent && next.class_name == node.class_name &&
        next.resource_id == node.resource_id && is_beside_or_below &&
        !node.bounds.Encloses(next.bounds) &&
        !next.bounds.Encloses(node.bounds) && next.end > node.end + 1 &&
        node.end > id + 1)
      repeats[id] = repeats[node.end] = true;
  }
  items_.assign(screen_.size(), kNoNode);
  for (NodeId id = 0; id < screen_.size(); ++id) {
    const NodeId parent = screen_[id].parent;
    if (parent == kNoNode) continue;
    // A button's wrapper is no item: an item has words outside its controls.
    const auto is_own = [&](NodeId words) {
      return controls_.Owner(words) == controls_.Owner(id);
    };
    const std::span<const NodeId> words = WordsInside(id);
    const bool is_item =
        controls_.Row(id) != kNoNode
            ? controls_.Row(id) == id
            : repeats[id] && std::ranges::any_of(words, is_own) &&
                  (!controls_.TakesTouch(id) || screen_[id].end - id > 3);
    items_[id] = is_item ? id : items_[parent];
  }
}

std::span<const NodeId> Rows::WordsInside(NodeId id) const {
  const auto first = std::ranges::lower_bound(words_, id);
  const auto last = std::ranges::lower_bound(words_, screen_[id].end);
  return {first, std::min<size_t>(last - first, kMostRowWords)};
}

bool Rows::HasTwinInside(NodeId id, NodeId ancestor) const {
  const auto twins = twins_.find(looks_[id]);
  return twins != twins_.end() &&
         std::ranges::lower_bound(twins->second, screen_[ancestor].end) -
                 std::ranges::lower_bound(twins->second, ancestor) >
             1;
}

int Rows::LevelsUpTo(NodeId id, NodeId other) const {
  for (int levels = 0; levels < kMostLevelsUp && id != kNoNode; ++levels) {
    if (id == other || screen_.IsInside(other, id)) return levels;
    if (controls_.Row(id) == id) break;
    id = screen_[id].parent;
  }
  return -1;
}

// The words of another control name that control, and not this one.
bool Rows::MayName(NodeId words, NodeId id) const {
  const NodeId owner = controls_.Owner(words);
  if (words == id || screen_.IsInside(words, id)) return false;
  return owner == kNoNode || screen_.IsInside(id, owner);
}

std::vector<NodeId> Rows::LevelWords(NodeId id) const {
  const Rect& band = screen_[id].shown;
  const NodeId control = controls_.Control(id);
  std::vector<NodeId> level;
  int nearest = kMostLevelsUp;
  auto at = std::ranges::upper_bound(
      by_bottom_, band.top, {},
      [&](NodeId words) { return screen_[words].shown.bottom; });
  for (int left = kMostWordsExamined; at != by_bottom_.end() && left > 0;
       ++at, --left) {
    const Rect& r = screen_[*at].shown;
    if (r.bottom > band.bottom + 2 * band.height()) break;
    const bool is_level =
        (r.center().y >= band.top && r.center().y < band.bottom) ||
        (band.center().y >= r.top && band.center().y < r.bottom);
    if (!is_level || *at == control || screen_.IsInside(*at, control) ||
        looks_[controls_.Control(*at)] == looks_[control])
      continue;
    const int levels = LevelsUpTo(id, *at);
    if (levels < 0 || levels > nearest) continue;
    if (std::exchange(nearest, levels) > levels) level.clear();
    level.push_back(*at);
  }
  std::ranges::stable_sort(level, {}, [&](NodeId words) {
    return std::pair(screen_[words].shown.left, words);
  });
  level.resize(std::min(level.size(), kMostRowWords));
  return level;
}

NodeId Rows::WordsAbove(NodeId id) const {
  const Rect& below = screen_[id].shown;
  const int reach = screen_.area().height() / 16;
  // A floating label overlaps the top edge of its field.
  const int slack = std::min(below.height() / 3, reach / 4);
  auto at = std::ranges::upper_bound(
      by_bottom_, below.top + slack, {},
      [&](NodeId words) { return screen_[words].shown.bottom; });
  for (int left = kMostWordsExamined; at != by_bottom_.begin() && left > 0;
       --left) {
    const Rect& r = screen_[*--at].shown;
    if (r.bottom < below.top - reach) break;
    if (r.left < below.right && below.left < r.right && MayName(*at, id) &&
        LevelsUpTo(id, *at) >= 0)
      return *at;
  }
  return kNoNode;
}

std::vector<NodeId> Rows::WordsInRow(NodeId id) const {
  const NodeId item = items_[id];
  if (item != kNoNode && !HasTwinInside(controls_.Control(id), item)) {
    const std::span<const NodeId> words = WordsInside(item);
    if (!words.empty()) return {words.begin(), words.end()};
  }
  if (screen_[id].shown.empty()) return {};
  std::vector<NodeId> words = LevelWords(id);
  if (!words.empty()) return words;
  if (const NodeId above = WordsAbove(id); above != kNoNode)
    words.push_back(above);
  return words;
}

NodeId Rows::NearestWords(NodeId id) const {
  const Rect& own = screen_[id].shown;
  if (own.empty()) return kNoNode;
  const bool is_field =
      controls_.Roles(id).HasAny({Role::kInput, Role::kSlider});
  std::vector<NodeId> level = LevelWords(id);
  std::erase_if(level, [&](NodeId words) {
    // Words to the right of a field are its unit, its value or a counter.
    return !MayName(words, id) ||
           (is_field && screen_[words].shown.left >= own.center().x);
  });
  // The nearest column, and in it the first line.
  const auto nearest = std::ranges::min_element(level, {}, [&](NodeId words) {
    const Rect& r = screen_[words].shown;
    return r.left < own.left ? std::tuple(0, -r.left, words)
                             : std::tuple(1, r.left, words);
  });
  const NodeId above = WordsAbove(id);
  // A sign or a dialling code beside a field says less than the words above it.
  if (nearest != level.end() &&
      !(is_field && above != kNoNode &&
        std::ranges::all_of(FoldedCharacters(LocatorText(screen_[*nearest])),
                            [](char32_t c) {
                              return IsSeparator(c) || (c >= '0' && c <= '9');
                            })))
    return *nearest;
  if (is_field && above != kNoNode) return above;
  if (items_[id] != kNoNode) {
    for (const NodeId words : WordsInside(items_[id])) {
      if (MayName(words, id)) return words;
    }
  }
  return above;
}

}  // namespace uiwire::service
