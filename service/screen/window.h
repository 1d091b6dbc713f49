#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "service/screen/geometry.h"
#include "uiwire/v1/ui.pb.h"

namespace uiwire::service {

struct Window {
  v1::WindowKind kind = v1::WINDOW_KIND_APP;
  std::string package;
  Rect bounds;    // Empty if the device does not say.
  int layer = 0;  // A window covers those of lower layers on its display.
  int display = 0;
  bool active = false;
};

// From AccessibilityWindowInfo's type, by its number or its name.
v1::WindowKind AndroidWindowKind(int type);
v1::WindowKind AndroidWindowKind(absl::string_view type);

// Joins the windows of a document with those that a driver listed apart. The
// document's keep their positions, and the others follow.
std::vector<Window> JoinWindows(std::vector<Window> read,
                                std::vector<Window> listed);

// Null if no keyboard is up.
const Window* FindKeyboard(const std::vector<Window>& windows);

// "keyboard" for WINDOW_KIND_KEYBOARD.
std::string WindowKindName(v1::WindowKind kind);

}  // namespace uiwire::service
