#include "service/query/xpath/tree.h"

#include <algorithm>
#include <vector>

#include "service/screen/element.h"

namespace uiwire::service::xpath {
namespace {

// An element has this many items, of which the first is itself.
constexpr int kSlots = 32;
constexpr NodeId kDocumentNode = -2;
constexpr NodeId kHierarchy = kNoNode;

struct Attribute {
  absl::string_view name;
  absl::string_view Node::*text = nullptr;
  bool Node::*flag = nullptr;
};
constexpr Attribute kAttributes[] = {
    {"node"},
    {"index"},
    {"text", &Node::text},
    {"resource-id", &Node::resource_id},
    {"class", &Node::class_name},
    {"package", &Node::package},
    {"content-desc", &Node::content_desc},
    {"hint", &Node::hint},
    {"checkable", nullptr, &Node::checkable},
    {"checked", nullptr, &Node::checked},
    {"clickable", nullptr, &Node::clickable},
    {"enabled", nullptr, &Node::enabled},
    {"focusable", nullptr, &Node::focusable},
    {"focused", nullptr, &Node::focused},
    {"scrollable", nullptr, &Node::scrollable},
    {"long-clickable", nullptr, &Node::long_clickable},
    {"password", nullptr, &Node::password},
    {"selected", nullptr, &Node::selected},
    {"bounds"}};
constexpr int kBoundsSlot = std::size(kAttributes) - 1;

Item ItemOf(NodeId id) { return (id - kDocumentNode) * kSlots; }
int SlotOf(Item item) { return item % kSlots; }

}  // namespace

bool IsAttribute(absl::string_view name) {
  return name == "rotation" ||
         std::ranges::count(kAttributes, name, &Attribute::name) > 0;
}

NodeId NodeOf(Item item) { return item / kSlots + kDocumentNode; }

Item Tree::end() const { return ItemOf(screen_.size()); }

NodeId Tree::Parent(NodeId id) const {
  return id < 0 ? id - 1 : screen_[id].parent;
}

NodeId Tree::End(NodeId id) const {
  return id < 0 ? screen_.size() : screen_[id].end;
}

absl::string_view Tree::Name(Item item) const {
  if (NodeOf(item) >= 0) return kAttributes[SlotOf(item)].name;
  if (item == kDocument) return "";
  return SlotOf(item) == 0 ? "hierarchy" : "rotation";
}

absl::string_view Tree::Tag(Item item) const {
  const bool has_class = SlotOf(item) == 0 && NodeOf(item) >= 0 &&
                         !screen_[NodeOf(item)].class_name.empty();
  return has_class ? screen_[NodeOf(item)].class_name : Name(item);
}

absl::string_view Tree::Text(Item item, std::string& buffer) const {
  const int slot = SlotOf(item);
  if (slot == 0) return "";
  if (NodeOf(item) == kHierarchy)
    return buffer = std::to_string(screen_.rotation());
  const Node& node = screen_[NodeOf(item)];
  if (kAttributes[slot].text) return node.*kAttributes[slot].text;
  if (kAttributes[slot].flag)
    return node.*kAttributes[slot].flag ? "true" : "false";
  return buffer = slot == kBoundsSlot ? FormatRect(node.bounds)
                                      : std::to_string(node.index);
}

bool Tree::Passes(const Step& step, Item item) const {
  if (step.test == Step::kAnything) return true;
  if (step.test == Step::kNothing || item == kDocument ||
      (SlotOf(item) != 0) != (step.axis == Axis::kAttribute))
    return false;
  if (step.test == Step::kAnyName || Name(item) == step.name) return true;
  if (SlotOf(item) != 0 || NodeOf(item) < 0) return false;
  // As in Appium, a class is a tag too, with a dot for its `$`.
  const Node& node = screen_[NodeOf(item)];
  return ShortClassName(node) == step.name ||
         std::ranges::equal(node.class_name, step.name, [](char a, char b) {
           return (a == '$' ? '.' : a) == b;
         });
}

void Tree::Walk(Axis axis, Item from,
                absl::FunctionRef<void(Item)> visit) const {
  const NodeId id = NodeOf(from);
  const bool is_attribute = SlotOf(from) != 0;
  const NodeId parent = is_attribute ? id : Parent(id);
  // An attribute has nothing inside it, and no siblings.
  const NodeId after = is_attribute ? id + 1 : End(id);
  const bool has_siblings = !is_attribute && id >= 0;
  if (axis == Axis::kSelf || axis == Axis::kAncestorOrSelf ||
      axis == Axis::kDescendantOrSelf)
    visit(from);
  switch (axis) {
    case Axis::kParent:
      if (parent >= kDocumentNode) visit(ItemOf(parent));
      return;
    case Axis::kAncestor:
    case Axis::kAncestorOrSelf:
      for (NodeId at = parent; at >= kDocumentNode; at = Parent(at))
        visit(ItemOf(at));
      return;
    case Axis::kChild:
      for (NodeId at = id + 1; at < after; at = End(at)) visit(ItemOf(at));
      return;
    case Axis::kDescendant:
    case Axis::kDescendantOrSelf:
      for (NodeId at = id + 1; at < after; ++at) visit(ItemOf(at));
      return;
    case Axis::kFollowing:
      for (NodeId at = after; at < screen_.size(); ++at) visit(ItemOf(at));
      return;
    case Axis::kFollowingSibling:
      for (NodeId at = after; has_siblings && at < End(parent); at = End(at))
        visit(ItemOf(at));
      return;
    case Axis::kPreceding:
      for (NodeId at = id - 1; at >= 0; --at) {
        if (End(at) <= id) visit(ItemOf(at));
      }
      return;
    case Axis::kPrecedingSibling:
      for (NodeId at = id - 1; has_siblings && at > parent; --at) {
        while (Parent(at) != parent) at = Parent(at);
        visit(ItemOf(at));
      }
      return;
    case Axis::kAttribute: {
      if (is_attribute || from == kDocument) return;
      const int last =
          id == kHierarchy ? 1 : kBoundsSlot - !screen_[id].has_bounds;
      for (int slot = 1; slot <= last; ++slot) visit(from + slot);
      return;
    }
    case Axis::kNamespace:
    case Axis::kSelf:
      return;
  }
}

}  // namespace uiwire::service::xpath
