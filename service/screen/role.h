#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "service/screen/screen.h"

namespace uiwire::service {

// From the most specific to the least.
enum class Role : uint8_t {
  kPassword,
  kInput,
  kSwitch,
  kCheckbox,
  kRadio,
  kSlider,
  kProgressBar,
  kTab,
  kLink,
  kWebView,
  kList,
  kButton,
  kImage,
  kText,
};

class RoleSet {
 public:
  constexpr RoleSet() = default;
  constexpr RoleSet(std::initializer_list<Role> roles) {
    for (const Role role : roles) Add(role);
  }

  constexpr void Add(Role role) { bits_ |= 1 << static_cast<int>(role); }
  bool Has(Role role) const { return HasAny({role}); }
  bool HasAny(RoleSet other) const { return (bits_ & other.bits_) != 0; }
  // The most specific role.
  std::optional<Role> Primary() const;

 private:
  uint16_t bits_ = 0;
};

RoleSet RolesOfClass(absl::string_view class_name);
RoleSet RolesOf(const Screen& screen, NodeId id);

// Whether it is a list whose children are rows.
bool RecyclesRows(const Node& node);

// The text field that has focus, or kNoNode.
NodeId FocusedField(const Screen& screen);

// Whether it shows one of several entries, and is turned to choose another.
bool IsPickerWheel(const Node& node);
absl::string_view WheelEntry(const Screen& screen, NodeId wheel);

enum class Axis { kUnknown, kVertical, kHorizontal };
// The way that a list scrolls, where its class settles it.
Axis AxisOfClass(const Node& list);

// Empty for no role.
absl::string_view RoleName(std::optional<Role> role);
std::optional<Role> ParseRole(absl::string_view name);
// For error messages.
std::string AllRoleNames();

}  // namespace uiwire::service
