// What a driver can be asked to send. Positions are screen pixels.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "service/base/clock.h"
#include "service/screen/geometry.h"

namespace uiwire::service::input {

struct Tap {
  Point at;
  Duration hold{};  // Zero for a plain tap.
  int count = 1;
};

struct Swipe {
  Point from;
  Point to;
  Duration duration{};
  bool fling = true;  // Whether the finger leaves while still moving.
};

// Holds long enough to pick something up, then moves.
struct Drag {
  Point from;
  Point to;
  Duration duration{};
};

// Two fingers, left and right of `center`.
struct Pinch {
  Point center;
  int from_radius = 0;
  int to_radius = 0;
};

struct Key {
  int code = 0;  // Android's numbering.
};

enum class Panel { kNotifications, kQuickSettings };

// Goes to the field that has focus.
struct Text {
  std::string text;
  bool replace = false;
  std::string existing;        // What the field holds; empty for a password.
  size_t existing_length = 0;  // In characters.
  bool password = false;
  // `existing` may be a placeholder, which must not be written back.
  bool existing_is_unsure = false;
  // Sent as key presses at the cursor, whether or not a field has focus.
  bool as_keys = false;
};

// For a slider or a picker wheel.
struct Value {
  std::string text;
  std::vector<int>
      path;  // The node's place among its siblings, from the top, from 1.
  Rect bounds;
};

// Closes the keyboard, and never navigates or submits.
struct HideKeyboard {};

struct OpenApp {
  using Extra =
      std::variant<std::monostate, std::string, bool, int64_t, double>;

  std::string package;
  std::string activity;
  std::map<std::string, Extra> extras;
  bool restart = false;
};

// One of a device's settings. The journal stores these, so no number or form
// may change.
struct Setting {
  enum Kind {
    kOrientation = 1,   // Quarter turns, as in "1"; or "auto", perhaps with
                        // those last locked.
    kAnimations = 2,    // Android's three scales, each a number or "null".
    kDarkMode = 3,      // "yes", "no", or another of Android's modes.
    kAirplaneMode = 4,  // "enabled" or "disabled".
    kAppLocale = 5,     // Language tags, with commas between.
    kClipboard = 6,     // Its text. It cannot be read.
  };

  Kind kind;
  std::string value;
  std::string package;  // For an app's own.
};

struct OpenUrl {
  std::string url;
};

struct StopApp {
  std::string package;
  bool only_in_background = false;
};

}  // namespace uiwire::service::input

namespace uiwire::service {

using Input = std::variant<input::Tap, input::Swipe, input::Drag, input::Pinch,
                           input::Key, input::Panel, input::Text, input::Value,
                           input::HideKeyboard, input::OpenApp, input::OpenUrl,
                           input::StopApp, input::Setting>;

// The text, if `input` sets the clipboard.
inline const std::string* ClipboardText(const Input& input) {
  const auto* setting = std::get_if<input::Setting>(&input);
  return setting && setting->kind == input::Setting::kClipboard
             ? &setting->value
             : nullptr;
}

// Whether it is a request to the operating system, and not a touch or a key.
inline bool IsForTheSystem(const Input& input) {
  return std::holds_alternative<input::OpenApp>(input) ||
         std::holds_alternative<input::OpenUrl>(input) ||
         std::holds_alternative<input::StopApp>(input) ||
         std::holds_alternative<input::Panel>(input) ||
         (std::holds_alternative<input::Setting>(input) &&
          !ClipboardText(input));
}

}  // namespace uiwire::service
