#include "service/query/unique_locator.h"

#include <algorithm>
#include <optional>
#include <span>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "service/base/mutex.h"
#include "service/query/layout/controls.h"
#include "service/query/layout/labels.h"
#include "service/query/layout/rows.h"
#include "service/query/locator.h"

namespace uiwire::service {
namespace {

// Answers "what would this step match?" without a pass over the screen. It
// mirrors filters.cc, and a property test holds the two together.
class LocatorIndex {
 public:
  explicit LocatorIndex(const Scene& scene)
      : screen_(scene.screen()),
        controls_(scene.Get<Controls>()),
        texts_(scene.Get<FoldedTexts>()),
        labels_(scene.Get<Labels>()) {
    groups_.reserve(screen_.size());
    for (NodeId id = 0; id < screen_.size(); ++id) {
      const Node& node = screen_[id];
      Add(LocatorKind::kText, texts_[id], id);
      Add(LocatorKind::kLabel, labels_.folded[id], id);
      Add(LocatorKind::kTestId, node.resource_id, id);
      Add(LocatorKind::kTestId, BareId(node), id);
      Add(LocatorKind::kClass, ShortClassName(node), id);
    }
  }

  std::string For(const Scene& scene, NodeId id) const {
    if (!screen_[id].in_front) {
      return absl::StrCat("window=", WindowKindName(screen_[id].window_kind),
                          " >> ", ByPosition(id));
    }
    const MutexLock lock(mutex_);
    if (const auto step = OwnStep(id)) return PrintLocator({*step});
    const std::vector<Option> options = Options(id);

    constexpr int kAncestorsTried = 8;
    NodeId scope = screen_[id].parent;
    for (int tried = 0; scope != kNoNode && tried < kAncestorsTried;
         ++tried, scope = screen_[scope].parent) {
      const auto alone = std::ranges::find_if(options, [&](const Option& o) {
        const auto first = std::ranges::upper_bound(o.nodes, scope);
        return *first == id &&
               (first + 1 == o.nodes.end() || first[1] >= screen_[scope].end);
      });
      if (alone == options.end()) break;
      if (const auto outer = OwnStep(scope)) {
        return PrintLocator({*outer, Step(*alone)});
      }
    }

    if (options.empty()) return ByPosition(id);
    for (const Option& option : options) {
      if (option.nodes.size() == 1) continue;
      if (const auto row = RowStep(scene.Get<Rows>(), id, option))
        return PrintLocator({*row, Step(option)});
    }
    const Option& fewest = *std::ranges::min_element(
        options, {}, [](const Option& o) { return o.nodes.size(); });
    LocatorStep step = Step(fewest);
    if (fewest.nodes.size() > 1) {
      step.nth =
          std::ranges::lower_bound(fewest.nodes, id) - fewest.nodes.begin() + 1;
    }
    return PrintLocator({step});
  }

 private:
  using Key = std::tuple<LocatorKind, absl::string_view, std::optional<Role>>;

  // A step that matches the node, and all else that it matches.
  struct Option {
    LocatorKind kind;
    absl::string_view value;
    std::optional<Role> role;
    std::span<const NodeId> nodes;
  };

  static constexpr size_t kLongestValue = 120;

  static std::string ByPosition(NodeId id) {
    return absl::StrCat("xpath=(//node)[", id + 1, "]");
  }

  // Words that are in this node's row, and in that of no other match of
  // `option`.
  std::optional<LocatorStep> RowStep(const Rows& rows, NodeId id,
                                     const Option& option) const
      REQUIRES_LOCK(mutex_) {
    const auto [entry, is_new] = row_words_.try_emplace(option.nodes.data());
    absl::flat_hash_map<absl::string_view, NodeId>& only_beside = entry->second;
    for (const NodeId twin : is_new ? option.nodes : option.nodes.first(0)) {
      for (const NodeId words : rows.WordsInRow(twin)) {
        NodeId& only =
            only_beside.try_emplace(texts_[words], twin).first->second;
        if (only != twin) only = kNoNode;
      }
    }
    for (const NodeId words : rows.WordsInRow(id)) {
      const absl::string_view text = LocatorText(screen_[words]);
      if (only_beside.at(texts_[words]) == id && !texts_[words].empty() &&
          text.size() <= kLongestValue)
        return Step({LocatorKind::kRow, text});
    }
    return std::nullopt;
  }

  void Add(LocatorKind kind, absl::string_view key, NodeId id)
      REQUIRES_LOCK(mutex_) {
    if (key.empty() || !screen_[id].in_front) return;
    std::vector<NodeId>& group = groups_[Key(kind, key, std::nullopt)];
    if (group.empty() || group.back() != id) group.push_back(id);
  }

  std::span<const NodeId> Group(LocatorKind kind, absl::string_view key,
                                std::optional<Role> role) const
      REQUIRES_LOCK(mutex_) {
    const auto [entry, is_new] = groups_.try_emplace(Key(kind, key, role));
    if (is_new && role) {
      std::vector<NodeId>& moved = entry->second;
      const auto plain = groups_.find(Key(kind, key, std::nullopt));
      if (plain == groups_.end()) return moved;
      for (const NodeId id : plain->second) {
        const NodeId control = controls_.WithRole(id, *role);
        if (control != kNoNode && screen_[control].in_front)
          moved.push_back(control);
      }
      std::ranges::sort(moved);
      moved.erase(std::unique(moved.begin(), moved.end()), moved.end());
    }
    return entry->second;
  }

  // From the most durable to the least.
  std::vector<Option> Options(NodeId id) const REQUIRES_LOCK(mutex_) {
    const Node& node = screen_[id];
    const std::optional<Role> role = controls_.Roles(id).Primary();
    std::vector<Option> options;
    const auto offer = [&](LocatorKind kind, absl::string_view value,
                           absl::string_view key,
                           std::optional<Role> suffix) REQUIRES_LOCK(mutex_) {
      if (key.empty() || value.size() > kLongestValue) return;
      if (!TakesWords(kind) && Fold(value).empty()) return;
      const std::span<const NodeId> nodes = Group(kind, key, suffix);
      if (std::ranges::binary_search(nodes, id)) {
        options.push_back({kind, value, suffix, nodes});
      }
    };
    // What a field holds changes, and may be a secret.
    const bool text_is_name =
        !node.text.empty() && !IsPickerWheel(node) &&
        !controls_.Roles(id).HasAny({Role::kInput, Role::kSlider}) &&
        !(node.checkable && controls_.Caption(id) != id &&
          controls_.Caption(id) != kNoNode);
    for (const std::optional<Role>& suffix : {std::optional<Role>(), role}) {
      offer(LocatorKind::kTestId, BareId(node), BareId(node), suffix);
      if (text_is_name)
        offer(LocatorKind::kText, node.text, texts_[id], suffix);
      offer(LocatorKind::kLabel, labels_.shown[id], labels_.folded[id], suffix);
    }
    if (const NodeId caption = controls_.Caption(id);
        caption != kNoNode && role) {
      offer(LocatorKind::kText, LocatorText(screen_[caption]), texts_[caption],
            role);
    }
    offer(LocatorKind::kTestId, node.resource_id, node.resource_id,
          std::nullopt);
    offer(LocatorKind::kClass, ShortClassName(node), ShortClassName(node),
          std::nullopt);
    return options;
  }

  static LocatorStep Step(const Option& option) {
    const bool is_words = TakesWords(option.kind);
    return {
        .kind = option.kind,
        .value = is_words ? OneLine(option.value) : std::string(option.value),
        .whole = is_words,
        .role = option.role};
  }

  // A step that finds only this node by what it says or is called.
  std::optional<LocatorStep> OwnStep(NodeId id) const REQUIRES_LOCK(mutex_) {
    const auto [entry, is_new] = own_steps_.try_emplace(id);
    if (!is_new) return entry->second;
    for (const Option& option : Options(id)) {
      const bool class_says_enough = controls_.Roles(id).Primary().has_value();
      if (option.nodes.size() == 1 &&
          (option.kind != LocatorKind::kClass || class_says_enough)) {
        return entry->second = Step(option);
      }
    }
    return std::nullopt;
  }

  const Screen& screen_;
  const Controls& controls_;
  const std::vector<std::string>& texts_;
  const Labels& labels_;
  mutable Mutex mutex_;
  // A rehash moves the vectors but not their contents, so spans stay valid.
  mutable absl::flat_hash_map<Key, std::vector<NodeId>> groups_
      ABSL_GUARDED_BY(mutex_);
  mutable absl::flat_hash_map<NodeId, std::optional<LocatorStep>> own_steps_
      ABSL_GUARDED_BY(mutex_);
  // For each group, by the words of a row: the one member in it, or kNoNode.
  mutable absl::flat_hash_map<const NodeId*,
                              absl::flat_hash_map<absl::string_view, NodeId>>
      row_words_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

std::string UniqueLocator(const Scene& scene, NodeId id) {
  return scene.Get<LocatorIndex>().For(scene, id);
}

}  // namespace uiwire::service
