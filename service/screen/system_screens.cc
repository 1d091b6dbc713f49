#include "service/screen/system_screens.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace uiwire::service {
namespace {

// The notification shade shares its window with the keyguard, and keeps the
// keyguard's empty containers while the phone is unlocked.
bool ShowsKeyguard(const Screen& screen, NodeId id) {
  const Node& node = screen[id];
  const absl::string_view name = BareId(node);
  if (!absl::StartsWith(name, "keyguard_") &&
      !absl::StartsWith(name, "lock_icon"))
    return false;
  if (!absl::EndsWith(name, "_container") && name != "keyguard_root_view" &&
      name != "keyguard_message_area")
    return true;
  return std::any_of(&node, &node + (node.end - id), [](const Node& inside) {
    return !inside.text.empty() || !inside.content_desc.empty();
  });
}

}  // namespace

const Window* WindowInFront(const Screen& screen) {
  const Window* front = nullptr;
  for (const Window& window : screen.windows()) {
    if (window.active && window.kind != v1::WINDOW_KIND_KEYBOARD)
      return &window;
    if (window.kind == v1::WINDOW_KIND_APP &&
        (front == nullptr || window.layer > front->layer))
      front = &window;
  }
  return front;
}

absl::string_view AppInFront(const Screen& screen) {
  const Window* front = WindowInFront(screen);
  return front == nullptr ? absl::string_view() : front->package;
}

bool IsErrorDialog(const Screen& screen) {
  return AppInFront(screen) == kAndroidItself &&
         std::ranges::any_of(screen.nodes(), [](const Node& node) {
           // Before Android 7 it has no ids of its own.
           return absl::StartsWith(BareId(node), "aerr_") ||
                  absl::StrContains(node.text, "t responding") ||
                  absl::StrContains(node.text, " has stopped");
         });
}

bool IsLockScreen(const Screen& screen) {
  if (screen.facts().locked) return *screen.facts().locked;
  const absl::string_view owner = AppInFront(screen);
  if (owner == kSpringboard) {
    return std::ranges::any_of(screen.nodes(), [](const Node& node) {
      return node.visible &&
             (absl::StartsWith(node.resource_id, "lockscreen-") ||
              node.resource_id == "Passcode field");
    });
  }
  for (NodeId id = 0; owner == kSystemUi && id < screen.size(); ++id) {
    if (ShowsKeyguard(screen, id)) return true;
  }
  return false;
}

bool IsPermissionPrompt(const Screen& screen) {
  const absl::string_view owner = AppInFront(screen);
  if (owner == kSpringboard) {
    return std::ranges::any_of(screen.nodes(), [](const Node& node) {
      return ShortClassName(node) == "Alert";
    });
  }
  // Before Android 10 the package installer asks. It has other screens too.
  if (owner == "com.android.packageinstaller" ||
      owner == "com.google.android.packageinstaller") {
    return std::ranges::any_of(screen.nodes(), [](const Node& node) {
      return absl::StartsWith(BareId(node), "permission_");
    });
  }
  return owner == "com.android.permissioncontroller" ||
         owner == "com.google.android.permissioncontroller" ||
         owner == "com.lbe.security.miui";
}

NodeId DoneButtonAbove(const Screen& screen, const Rect& keyboard) {
  for (NodeId bar = 0; bar < screen.size(); ++bar) {
    const Rect& r = screen[bar].bounds;
    if (screen[bar].class_name != "XCUIElementTypeToolbar" ||
        std::abs(r.bottom - keyboard.top) > r.height())
      continue;
    for (NodeId id = bar + 1; id < screen[bar].end; ++id) {
      if (screen[id].visible && screen[id].clickable &&
          (screen[id].resource_id == "Done" ||
           screen[id].content_desc == "Done"))
        return id;
    }
  }
  return kNoNode;
}

}  // namespace uiwire::service
