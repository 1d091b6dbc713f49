#include "service/screen/window.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace uiwire::service {

v1::WindowKind AndroidWindowKind(int type) {
  if (type == 1) return v1::WINDOW_KIND_APP;
  if (type == 2) return v1::WINDOW_KIND_KEYBOARD;
  return type == 4 || type == 6 ? v1::WINDOW_KIND_OVERLAY
                                : v1::WINDOW_KIND_SYSTEM;
}

v1::WindowKind AndroidWindowKind(absl::string_view type) {
  if (type.empty() || type == "TYPE_APPLICATION") return v1::WINDOW_KIND_APP;
  if (type == "TYPE_INPUT_METHOD") return v1::WINDOW_KIND_KEYBOARD;
  return absl::EndsWith(type, "_OVERLAY") ? v1::WINDOW_KIND_OVERLAY
                                          : v1::WINDOW_KIND_SYSTEM;
}

std::vector<Window> JoinWindows(std::vector<Window> read,
                                std::vector<Window> listed) {
  const auto ours = std::ranges::find_if(read, &Window::active);
  if (ours == read.end()) return listed;
  std::ranges::stable_sort(listed, std::greater(), [](const Window& window) {
    return std::pair(window.active, window.layer);
  });
  const auto same = std::ranges::find_if(listed, [&](const Window& window) {
    return window.package == ours->package ||
           (window.active && (window.package.empty() || ours->package.empty()));
  });
  if (same == listed.end()) {
    // With nothing to compare layers to, only a keyboard is known to be higher.
    if (const Window* keyboard = FindKeyboard(listed)) {
      const int above = ours->layer + 1;
      read.emplace_back(*keyboard).layer = above;
    }
    return read;
  }
  ours->kind = same->kind;
  for (Window& window : read) {
    window.layer = same->layer;
    window.display = same->display;
  }
  listed.erase(same);
  for (Window& other : listed)
    read.emplace_back(std::move(other)).active = false;
  return read;
}

const Window* FindKeyboard(const std::vector<Window>& windows) {
  const auto found =
      std::ranges::find(windows, v1::WINDOW_KIND_KEYBOARD, &Window::kind);
  return found == windows.end() ? nullptr : &*found;
}

std::string WindowKindName(v1::WindowKind kind) {
  return absl::AsciiStrToLower(
      absl::StripPrefix(v1::WindowKind_Name(kind), "WINDOW_KIND_"));
}

}  // namespace uiwire::service
