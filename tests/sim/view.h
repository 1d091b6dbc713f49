#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/sim/basics.h"

namespace uiwire::sim {

inline constexpr Rect kDisplay = {0, 0, 1080, 2400};

// What Display.getSize() gives: the display less its system bars.
inline constexpr Rect kUsableDisplay = {0, 0, 1080, 2274};
inline constexpr Rect kKeyboard = {0, 1500, 1080, 2400};

// One view of a simulated app. The tree is built afresh for each use.
struct View {
  std::string type = "android.widget.FrameLayout";
  std::string id;  // Without the package.
  Rect bounds;
  std::string text;
  std::string description;
  std::string hint;
  std::string placeholder;  // Material's: an empty field's text, with no mark.
  bool enabled = true;
  bool checkable = false;
  bool checked = false;
  bool password = false;
  bool focused = false;
  bool sideways = false;  // The way that it scrolls.
  bool opaque = false;    // It takes touches, and the tree does not say so.
  size_t max_length = 5000;
  std::string* field = nullptr;  // What an EditText holds.
  // Gets "tap", "long press" or "double tap". Makes the view clickable.
  std::function<void(const std::string&)> on_touch;
  std::function<void(int distance)> on_scroll;  // Makes the view scrollable.
  std::function<void(const std::string& gesture, Point end)> on_gesture;
  std::function<void()> on_text_changed;  // A mask rewrites `field` here.
  std::function<void(const std::string&)> on_value;  // For a slider or a wheel.
  std::vector<View> children;

  bool clickable() const { return on_touch || field != nullptr; }
};

struct Window {
  std::string package;
  View root;
  bool has_keyboard = false;
};

enum class Dialect { kUiAutomator, kUiAutomator2, kAgent, kWda };

inline constexpr int kPixelsPerPoint = 2;  // On iOS.

struct RenderOptions {
  Dialect dialect = Dialect::kUiAutomator;
  int sdk = 34;
  int max_depth = 100'000;
  std::string toast;
  std::string preferred_app;  // WebDriverAgent reads this one through a prompt.

  std::string return_key = "Done";  // On iOS.
  bool operator==(const RenderOptions&) const = default;
};

// What the view shows, before any dumper's changes.
std::string ShownText(const View& view, Dialect dialect);

// The window as Android's dumpers write it.
std::string RenderXml(const Window& window, const RenderOptions& options);

// As WebDriverAgent writes it.
std::string RenderIosXml(const Window& window, const RenderOptions& options);

// The app of iOS that stands for one of Android.
std::string BundleId(const std::string& package);

// The whole display as a PNG file.
std::string RenderPng(const Window& window);

}  // namespace uiwire::sim
