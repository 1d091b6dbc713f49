#include "service/screen/element.h"

#include "absl/strings/str_cat.h"
#include "service/base/text.h"
#include "service/screen/role.h"

namespace uiwire {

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
  if (!node.has_bounds) return;
  v1::Bounds& bounds = *element.mutable_bounds();
  bounds.set_left(node.bounds.left);
  bounds.set_top(node.bounds.top);
  bounds.set_right(node.bounds.right);
  bounds.set_bottom(node.bounds.bottom);
  bounds.set_center_x(node.bounds.center().x);
  bounds.set_center_y(node.bounds.center().y);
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

}  // namespace uiwire
