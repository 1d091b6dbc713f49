#include "service/drivers/keys.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace uiwire::service {
namespace {

// Android's names for key codes 1 to 142.
constexpr absl::string_view kKeyNames[] = {
    // clang-format off
    "soft_left", "soft_right", "home", "back", "call", "endcall",
    "0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "star", "pound",
    "dpad_up", "dpad_down", "dpad_left", "dpad_right", "dpad_center",
    "volume_up", "volume_down", "power", "camera", "clear",
    "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m",
    "n", "o", "p", "q", "r", "s", "t", "u", "v", "w", "x", "y", "z",
    "comma", "period", "alt_left", "alt_right", "shift_left", "shift_right",
    "tab", "space", "sym", "explorer", "envelope", "enter", "del", "grave",
    "minus", "equals", "left_bracket", "right_bracket", "backslash",
    "semicolon", "apostrophe", "slash", "at", "num", "headsethook", "focus",
    "plus", "menu", "notification", "search", "media_play_pause", "media_stop",
    "media_next", "media_previous", "media_rewind", "media_fast_forward",
    "mute", "page_up", "page_down", "pictsymbols", "switch_charset",
    "button_a", "button_b", "button_c", "button_x", "button_y", "button_z",
    "button_l1", "button_r1", "button_l2", "button_r2", "button_thumbl",
    "button_thumbr", "button_start", "button_select", "button_mode", "escape",
    "forward_del", "ctrl_left", "ctrl_right", "caps_lock", "scroll_lock",
    "meta_left", "meta_right", "function", "sysrq", "break", "move_home",
    "move_end", "insert", "forward", "media_play", "media_pause",
    "media_close", "media_eject", "media_record", "f1", "f2", "f3", "f4", "f5",
    "f6", "f7", "f8", "f9", "f10", "f11", "f12",
    // clang-format on
};
static_assert(std::size(kKeyNames) == 142);

constexpr std::pair<absl::string_view, int> kOtherKeys[] = {
    {"backspace", 67}, {"volume_mute", 164}, {"app_switch", 187},
    {"recents", 187},  {"sleep", 223},       {"wakeup", 224},
    {"cut", 277},      {"copy", 278},        {"paste", 279},
};

constexpr int kHighestKeyCode = 340;

}  // namespace

std::optional<Input> ParseKey(absl::string_view name) {
  if (int code = 0; absl::SimpleAtoi(name, &code)) {
    if (code < 1 || code > kHighestKeyCode) return std::nullopt;
    return input::Key{code};
  }
  const std::string lower = absl::StrReplaceAll(absl::AsciiStrToLower(name),
                                                {{"-", "_"}, {" ", "_"}});
  name = absl::StripPrefix(lower, "keycode_");
  if (name == "notifications") return input::Panel::kNotifications;
  if (name == "quick_settings") return input::Panel::kQuickSettings;
  for (const auto& [other, code] : kOtherKeys) {
    if (name == other) return input::Key{code};
  }
  const auto* found = std::ranges::find(kKeyNames, name);
  if (found == std::end(kKeyNames)) return std::nullopt;
  return input::Key{static_cast<int>(found - kKeyNames) + 1};
}

}  // namespace uiwire::service
