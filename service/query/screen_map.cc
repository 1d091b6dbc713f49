#include "service/query/screen_map.h"

#include "service/query/layout/controls.h"
#include "service/query/layout/labels.h"
#include "service/query/layout/touch_point.h"
#include "service/query/refs.h"
#include "service/query/unique_locator.h"
#include "service/screen/element.h"

namespace uiwire::service {
namespace {

bool IsControl(const Screen& screen, const Controls& controls, NodeId id) {
  const Node& node = screen[id];
  if (node.shown.empty() || !node.in_front) return false;
  if (controls.TakesTouch(id) || node.checkable || node.scrollable) return true;
  // Some dumpers leave `clickable` out.
  return controls.Owner(id) == kNoNode &&
         controls.Roles(id).HasAny(
             {Role::kButton, Role::kSwitch, Role::kCheckbox, Role::kRadio});
}

std::vector<bool> ListedNodes(const Screen& screen, const Controls& controls) {
  std::vector<bool> listed(screen.size());
  for (NodeId id = 0; id < screen.size(); ++id) {
    const Node& node = screen[id];
    listed[id] = IsControl(screen, controls, id);
    if (!listed[id] || node.parent == kNoNode) continue;
    const NodeId outer = controls.Owner(node.parent);
    if (outer == kNoNode || !listed[outer]) continue;
    // Stacked nodes are one control, and so are a row and the switch that it
    // flips. The node that has a state to show stands for both.
    const bool row_flips_it =
        !controls.TakesTouch(id) && controls.Toggle(outer) == id;
    if (!row_flips_it && !SameRectangle(node, screen[outer])) continue;
    const bool outer_has_state = screen[outer].checkable ||
                                 screen[outer].scrollable ||
                                 controls.Roles(outer).Has(Role::kInput);
    if (!node.scrollable) listed[outer_has_state ? id : outer] = false;
  }
  return listed;
}

}  // namespace

void FillAddressableElement(const Scene& scene, NodeId id,
                            v1::Element& element) {
  FillElement(scene.screen(), id, element);
  element.set_locator(UniqueLocator(scene, id));
  if (scene.refs() != nullptr && scene.screen()[id].in_front)
    element.set_ref(scene.refs()->RefFor(scene, id));
}

void FillMap(const Scene& scene, v1::MapResponse& map) {
  const Screen& screen = scene.screen();
  const Controls& controls = scene.Get<Controls>();
  const std::vector<bool> listed = ListedNodes(screen, controls);
  for (NodeId id = 0; id < screen.size(); ++id) {
    if (!listed[id] || IsCovered(scene, id)) continue;
    const Node& node = screen[id];
    v1::MapEntry& entry = *map.add_entries();
    FillAddressableElement(scene, id, *entry.mutable_element());
    entry.set_ref(entry.element().ref());
    entry.set_role(entry.element().role());
    entry.set_locator(entry.element().locator());
    entry.set_label(LabelOf(scene, id));
    if (node.checkable)
      entry.add_states(node.checked ? "checked" : "unchecked");
    if (!controls.IsEnabled(id)) entry.add_states("disabled");
    if (node.focused) entry.add_states("focused");
    if (node.selected) entry.add_states("selected");
  }
}

}  // namespace uiwire::service
