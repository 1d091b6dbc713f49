#include "service/screen/role.h"

#include <algorithm>
#include <array>
#include <bit>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"

namespace uiwire::service {
namespace {

// In the order of Role.
constexpr absl::string_view kRoleNames[] = {
    "password", "input",       "switch", "checkbox", "radio",
    "slider",   "progressbar", "tab",    "link",     "webview",
    "list",     "button",      "image",  "text"};

// By how the class name ends, so that subclasses such as AppCompatButton are
// covered. The first that fits wins.
constexpr std::pair<absl::string_view, RoleSet> kRolesByClassSuffix[] = {
    {"EditText", {Role::kInput}},
    {"AutoCompleteTextView", {Role::kInput}},
    {"SearchAutoComplete", {Role::kInput}},
    {"TextView", {Role::kText}},
    {"Toast", {Role::kText}},
    {"Switch", {Role::kSwitch}},
    {"SwitchCompat", {Role::kSwitch}},
    {"SwitchMaterial", {Role::kSwitch}},
    {"ToggleButton", {Role::kSwitch}},
    {"CheckBox", {Role::kCheckbox}},
    {"RadioButton", {Role::kRadio}},
    {"ImageButton", {Role::kButton, Role::kImage}},
    {"Button", {Role::kButton}},
    {"Spinner", {Role::kButton}},
    {"SeekBar", {Role::kSlider}},
    {"Slider", {Role::kSlider}},
    {"RatingBar", {Role::kSlider}},
    {"ProgressBar", {Role::kProgressBar}},
    {"ImageView", {Role::kImage}},
    {"Image", {Role::kImage}},
    {"$Tab", {Role::kTab}},
    {"TabView", {Role::kTab}},
    {"WebView", {Role::kWebView}},
    {"RecyclerView", {Role::kList}},
    {"ListView", {Role::kList}},
    {"GridView", {Role::kList}},
    {"ScrollView", {Role::kList}},
    {"ViewPager", {Role::kList}},
};

// By the whole name, less kIosTypePrefix.
constexpr std::pair<absl::string_view, RoleSet> kRolesByIosType[] = {
    {"StaticText", {Role::kText}},
    {"Button", {Role::kButton}},
    {"Icon", {Role::kButton}},
    {"Key", {Role::kButton}},
    {"MenuItem", {Role::kButton}},
    {"TextField", {Role::kInput}},
    {"SearchField", {Role::kInput}},
    {"TextView", {Role::kInput}},
    {"SecureTextField", {Role::kPassword, Role::kInput}},
    {"Switch", {Role::kSwitch}},
    {"Toggle", {Role::kSwitch}},
    {"CheckBox", {Role::kCheckbox}},
    {"RadioButton", {Role::kRadio}},
    {"Slider", {Role::kSlider}},
    {"ProgressIndicator", {Role::kProgressBar}},
    {"ActivityIndicator", {Role::kProgressBar}},
    {"Image", {Role::kImage}},
    {"Link", {Role::kLink}},
    {"Tab", {Role::kTab}},
    {"WebView", {Role::kWebView}},
    {"ScrollView", {Role::kList}},
    {"Table", {Role::kList}},
    {"CollectionView", {Role::kList}},
};

bool IsTab(const Screen& screen, const Node& node) {
  // Flutter says so in the label, after the tab's name.
  if (absl::StrContains(node.content_desc, "\nTab ")) return true;
  return node.parent != kNoNode &&
         (absl::EndsWith(screen[node.parent].class_name, "TabWidget") ||
          absl::EndsWith(screen[node.parent].class_name, "TabLayout") ||
          (node.clickable && ShortClassName(screen[node.parent]) == "TabBar"));
}

bool IsInWebView(const Screen& screen, const Node& node) {
  for (NodeId at = node.parent; at != kNoNode; at = screen[at].parent) {
    if (absl::EndsWith(screen[at].class_name, "WebView")) return true;
  }
  return false;
}

}  // namespace

std::optional<Role> RoleSet::Primary() const {
  if (bits_ == 0) return std::nullopt;
  return static_cast<Role>(std::countr_zero(bits_));
}

RoleSet RolesOfClass(absl::string_view class_name) {
  if (absl::ConsumePrefix(&class_name, kIosTypePrefix)) {
    const auto* found =
        std::ranges::find(kRolesByIosType, class_name,
                          [](const auto& entry) { return entry.first; });
    return found == std::end(kRolesByIosType) ? RoleSet() : found->second;
  }
  for (const auto& [suffix, roles] : kRolesByClassSuffix) {
    if (absl::EndsWith(class_name, suffix)) return roles;
  }
  return {};
}

RoleSet RolesOf(const Screen& screen, NodeId id) {
  const Node& node = screen[id];
  RoleSet roles = RolesOfClass(node.class_name);
  const bool plain = !roles.Primary();
  if (node.stated_role) roles.Add(*node.stated_role);
  if (node.password) roles = {Role::kPassword, Role::kInput};
  if (node.checkable &&
      !roles.HasAny({Role::kSwitch, Role::kCheckbox, Role::kRadio})) {
    roles.Add(Role::kCheckbox);
    // Compose reports both as a checkable View.
    if (plain) roles.Add(Role::kSwitch);
  }
  if (node.scrollable && !roles.HasAny({Role::kInput, Role::kText})) {
    roles.Add(Role::kList);
  }
  // Compose takes `clickable` away from the selected tab.
  if (IsTab(screen, node) ||
      (plain && node.selected && node.focusable && !node.clickable)) {
    roles.Add(Role::kTab);
  }
  if ((node.clickable || node.long_clickable) &&
      !roles.HasAny({Role::kInput, Role::kSwitch, Role::kCheckbox, Role::kRadio,
                     Role::kSlider, Role::kList, Role::kWebView})) {
    roles.Add(Role::kButton);
    // Chromium reports a link as a clickable View named by its description.
    if (plain && !node.content_desc.empty() && IsInWebView(screen, node)) {
      roles.Add(Role::kLink);
    }
  }
  // Flutter's static text is a View with only a description.
  if (!roles.Primary() && (!node.text.empty() || !node.content_desc.empty())) {
    roles.Add(Role::kText);
  }
  return roles;
}

bool RecyclesRows(const Node& node) {
  return std::ranges::any_of(std::array{"RecyclerView", "ListView", "GridView",
                                        "TypeTable", "TypeCollectionView"},
                             [&](const char* suffix) {
                               return absl::EndsWith(node.class_name, suffix);
                             });
}

NodeId FocusedField(const Screen& screen) {
  for (NodeId id = 0; id < screen.size(); ++id) {
    if (screen[id].focused && screen[id].in_front &&
        RolesOf(screen, id).Has(Role::kInput))
      return id;
  }
  return kNoNode;
}

// Android's wheel shows its entry in a field, between its neighbours.
absl::string_view WheelEntry(const Screen& screen, NodeId wheel) {
  for (NodeId id = wheel + 1; id < screen[wheel].end; ++id) {
    if (RolesOf(screen, id).Has(Role::kInput)) return screen[id].text;
  }
  return screen[wheel].text;
}

Axis AxisOfClass(const Node& list) {
  if (absl::StrContains(list.class_name, "Horizontal") ||
      absl::EndsWith(list.class_name, "ViewPager"))
    return Axis::kHorizontal;
  return list.class_name == "android.widget.ScrollView" ? Axis::kVertical
                                                        : Axis::kUnknown;
}

bool IsPickerWheel(const Node& node) {
  return absl::EndsWith(node.class_name, "PickerWheel") ||
         absl::EndsWith(node.class_name, "NumberPicker");
}

absl::string_view RoleName(std::optional<Role> role) {
  return role ? kRoleNames[static_cast<int>(*role)] : "";
}

std::optional<Role> ParseRole(absl::string_view name) {
  const auto* found = std::ranges::find(kRoleNames, name);
  if (found == std::end(kRoleNames)) return std::nullopt;
  return static_cast<Role>(found - kRoleNames);
}

std::string AllRoleNames() { return absl::StrJoin(kRoleNames, ", "); }

}  // namespace uiwire::service
