#include "service/screen/ios_dialect.h"

#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "service/screen/role.h"

namespace uiwire::service {
namespace {

// `list` is as in "Button, Selected".
bool Lists(absl::string_view list, absl::string_view word) {
  for (const absl::string_view listed : absl::StrSplit(list, ", ")) {
    if (listed == word) return true;
  }
  return false;
}

Rect FrameOf(const pugi::xml_node& element, double scale) {
  const auto read = [&](const char* name) {
    return element.attribute(name).as_double();
  };
  const auto pixels = [&](double points) {
    return std::isfinite(points)
               ? static_cast<int>(std::clamp<double>(
                     std::round(points * scale), -Rect::kLimit, Rect::kLimit))
               : 0;
  };
  return {pixels(read("x")), pixels(read("y")),
          pixels(read("x") + read("width")),
          pixels(read("y") + read("height"))};
}

// `value` is a text's words, a field's contents, or a control's state.
void ReadValue(const pugi::xml_node& element, Node& node) {
  const absl::string_view value = element.attribute("value").value();
  const RoleSet roles = RolesOfClass(node.class_name);
  node.text = node.content_desc;
  if (roles.Has(Role::kInput)) {
    node.password = roles.Has(Role::kPassword);
    node.hint = element.attribute("placeholderValue").value();
    node.hint_known = value.empty() || !node.hint.empty();
    node.text = value == node.hint ? absl::string_view() : value;
    // A password shows as bullets, so anything else is its placeholder.
    node.showing_hint = node.password && !absl::StrContains(value, "•");
  } else if (roles.HasAny({Role::kText, Role::kSlider}) ||
             IsPickerWheel(node)) {
    if (!value.empty()) node.text = value;
  } else if (roles.HasAny({Role::kSwitch, Role::kCheckbox, Role::kRadio})) {
    node.checkable = true;
    node.checked = value == "1" || Lists(value, "checked");
  } else if (Lists(value, "checked") || Lists(value, "unchecked")) {
    // React Native's, as in "radio button, unchecked".
    node.checkable = true;
    node.checked = Lists(value, "checked");
    node.stated_role = Lists(value, "radio button") ? Role::kRadio
                       : Lists(value, "switch")     ? Role::kSwitch
                                                    : Role::kCheckbox;
  } else {
    node.selected = roles.Has(Role::kButton) && value == "1";
  }
}

void ReadElement(const pugi::xml_node& element, Node& node) {
  node.class_name = element.name();
  node.resource_id = element.attribute("name").value();
  node.content_desc = element.attribute("label").value();
  node.enabled = element.attribute("enabled").as_bool(true);
  node.index = element.attribute("index").as_int();
  ReadValue(element, node);

  const absl::string_view traits = element.attribute("traits").value();
  const absl::string_view type = ShortClassName(node);
  const RoleSet roles = RolesOfClass(node.class_name);
  // The content scrolls under the bars, though it comes after them.
  node.drawing_order =
      type == "NavigationBar" || type == "TabBar" || type == "Toolbar" ? 2 : 1;
  node.window = 0;
  node.selected |= Lists(traits, "Selected");
  node.scrollable = roles.Has(Role::kList);
  node.focusable = roles.Has(Role::kInput);
  if (Lists(traits, "Link")) node.stated_role = Role::kLink;
  // iOS does not say what takes a touch.
  const bool is_bare_control =
      type == "Other" && element.attribute("accessible").as_bool() &&
      !Lists(traits, "StaticText") && !Lists(traits, "Image");
  node.clickable = node.checkable || is_bare_control || type == "Cell" ||
                   type == "PickerWheel" || Lists(traits, "Button") ||
                   Lists(traits, "Link") ||
                   roles.HasAny({Role::kButton, Role::kInput, Role::kLink,
                                 Role::kSlider, Role::kTab});
}

class IosFlattener : public pugi::xml_tree_walker {
 public:
  IosFlattener(const ScreenFacts& facts, std::vector<Node>& nodes)
      : facts_(facts), nodes_(nodes) {}

  bool for_each(pugi::xml_node& element) override {
    if (element.type() != pugi::node_element ||
        !absl::StartsWith(element.name(), kIosTypePrefix))
      return true;
    CloseFrom(depth());
    if (std::ssize(open_) >= Screen::kMaxDepth) return false;
    const NodeId id = nodes_.size();
    Level level = open_.empty() ? Level() : open_.back();
    Node& node = nodes_.emplace_back();
    ReadElement(element, node);
    node.parent = level.node;
    node.depth = open_.size();
    node.package = level.node == kNoNode ? element.attribute("bundleId").value()
                                         : nodes_[level.node].package;
    node.focused = id == facts_.focused;
    node.has_bounds = element.attribute("width") && element.attribute("height");
    if (node.has_bounds)
      node.bounds = FrameOf(element, facts_.pixels_per_point);

    // Frames are not clipped, and a hidden node may hold visible ones.
    const Rect on_screen = node.bounds.Intersect(level.clip);
    node.visible =
        element.attribute("visible").as_bool(true) && !on_screen.empty();
    if (node.visible) node.shown = on_screen;
    if (!node.bounds.empty() && (node.scrollable || node.depth == 0))
      level.clip = on_screen;
    if (level.control != kNoNode) Nest(node, nodes_[level.control]);

    if (node.clickable) level.control = id;
    level.node = id;
    level.xml_depth = depth();
    open_.push_back(level);
    return true;
  }

  bool end(pugi::xml_node&) override {
    CloseFrom(0);
    return true;
  }

 private:
  struct Level {
    NodeId node = kNoNode;
    NodeId control = kNoNode;  // The nearest that takes touches.
    int xml_depth = 0;
    Rect clip = {0, 0, Rect::kLimit, Rect::kLimit};
  };

  static void Nest(Node& node, Node& control) {
    node.is_echo =
        !node.text.empty() && node.text == control.text && !node.focusable;
    if (node.class_name != control.class_name) return;
    if (ShortClassName(node) == "Cell") control.clickable = false;
    // A settings row is a named switch around a nameless one, and only a touch
    // on that one flips it.
    if (ShortClassName(node) == "Switch" && node.content_desc.empty()) {
      node.checkable = node.clickable = false;
      control.shown = node.shown;
      control.visible = node.visible;
    }
  }

  void CloseFrom(int xml_depth) {
    for (; !open_.empty() && open_.back().xml_depth >= xml_depth;
         open_.pop_back())
      nodes_[open_.back().node].end = nodes_.size();
  }

  const ScreenFacts& facts_;
  std::vector<Node>& nodes_;
  std::vector<Level> open_;
};

// The keys are part of the app's tree. The suggestions above them and the
// buttons below them are their siblings, in a window that is not the app's own.
void SplitOffKeyboard(std::vector<Node>& nodes, std::vector<Window>& windows) {
  const auto keys = std::ranges::find_if(nodes, [](const Node& node) {
    return ShortClassName(node) == "Keyboard";
  });
  if (keys == nodes.end()) return;
  const NodeId keys_id = keys - nodes.begin();
  NodeId host = keys_id;
  while (nodes[host].depth > 1) host = nodes[host].parent;
  const bool has_own_window = host > 1;
  if (!has_own_window) host = keys_id;

  Rect bounds = keys->shown;
  const Rect& app = windows[0].bounds;
  if (!bounds.empty() && has_own_window && bounds.width() == app.width())
    bounds.bottom = app.bottom;
  for (NodeId id = host; id < nodes[host].end; ++id) {
    Node& node = nodes[id];
    const bool is_suggestions =
        node.resource_id == "SystemInputAssistantView" ||
        node.resource_id == "Typing Predictions";
    if (is_suggestions && !bounds.empty()) bounds = bounds.Union(node.shown);
    if (id == keys_id || is_suggestions ||
        (node.parent != kNoNode && !nodes[node.parent].in_front) ||
        (!node.shown.empty() && bounds.Encloses(node.shown))) {
      node.in_front = false;
      node.window_kind = v1::WINDOW_KIND_KEYBOARD;
      node.window = keys->visible ? 1 : 0;
    }
  }
  if (keys->visible)
    windows.push_back(
        {v1::WINDOW_KIND_KEYBOARD, windows[0].package, bounds, 1});
}

}  // namespace

bool IsIosRoot(absl::string_view tag) {
  return tag == "AppiumAUT" || absl::StartsWith(tag, kIosTypePrefix);
}

bool FlattenIos(pugi::xml_node root, const ScreenFacts& facts,
                std::vector<Node>& nodes, std::vector<Window>& windows) {
  IosFlattener flattener(facts, nodes);
  if (!root.parent().traverse(flattener)) return false;
  if (nodes.empty()) return true;
  windows.push_back({.package = std::string(nodes[0].package),
                     .bounds = nodes[0].bounds,
                     .active = true});
  SplitOffKeyboard(nodes, windows);
  return true;
}

}  // namespace uiwire::service
