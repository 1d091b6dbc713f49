#include "service/screen/element.h"

#include "absl/strings/str_cat.h"
#include "service/base/text.h"
#include "service/screen/role.h"

namespace uiwire::service {

namespace {

void FillBounds(const Rect& rect, v1::Bounds& bounds) {
  bounds.set_left(rect.left);
  bounds.set_top(rect.top);
  bounds.set_right(rect.right);
  bounds.set_bottom(rect.bottom);
  bounds.set_center_x(rect.center().x);
  bounds.set_center_y(rect.center().y);
}

}  // namespace

void FillElement(const Screen& screen, NodeId id, v1::Element& element) {
  const Node& node = screen[id];
  element.set_text(std::string(node.text));
  element.set_resource_id(std::string(node.resource_id));
  element.set_class_name(std::string(node.class_name));
  element.set_package(std::string(node.package));
  element.set_content_desc(std::string(node.content_desc));
  element.set_hint(std::string(node.hint));
  element.set_clickable(node.clickable);
  element.set_enabled(node.enabled);
  element.set_focused(node.focused);
  element.set_checkable(node.checkable);
  element.set_checked(node.checked);
  element.set_selected(node.selected);
  element.set_scrollable(node.scrollable);
  element.set_long_clickable(node.long_clickable);
  element.set_password(node.password);
  element.set_visible(node.visible);
  element.set_role(std::string(RoleName(RolesOf(screen, id).Primary())));
  element.set_showing_hint(node.showing_hint && !node.text.empty());
  if (node.has_bounds) FillBounds(node.bounds, *element.mutable_bounds());
}

void FillWindow(const Window& window, v1::Window& message) {
  message.set_kind(window.kind);
  message.set_package(window.package);
  message.set_layer(window.layer);
  message.set_active(window.active);
  if (!window.bounds.empty())
    FillBounds(window.bounds, *message.mutable_bounds());
}

std::string DescribeNode(const Screen& screen, NodeId id) {
  const Node& node = screen[id];
  absl::string_view name =
      RolesOf(screen, id).Has(Role::kInput) ? node.hint : node.text;
  if (name.empty()) name = node.content_desc;
  std::string description =
      node.class_name.empty() ? "View" : OneLine(ShortClassName(node), 40);
  if (!name.empty()) absl::StrAppend(&description, " ", Quoted(name));
  if (!node.resource_id.empty()) {
    absl::StrAppend(&description, " testid=", OneLine(BareId(node), 60));
  }
  return description;
}

std::string FormatRect(const Rect& rect) {
  return absl::StrCat("[", rect.left, ",", rect.top, "][", rect.right, ",",
                      rect.bottom, "]");
}

}  // namespace uiwire::service
