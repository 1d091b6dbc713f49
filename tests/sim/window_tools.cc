// What `dumpsys` says of displays, windows and the keyboard.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/sim/tools.h"

namespace uiwire::sim {
namespace {

std::string DumpDisplays(PhoneState& state) {
  std::string dump =
      "WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)\n";
  if (state.faults.contains("second-display")) {
    dump +=
        "  Display: mDisplayId=2\n    init=720x480 160dpi cur=480x720 "
        "app=480x720\n    mRotation=1\n";
  }
  dump +=
      "  Display: mDisplayId=0\n    init=1080x2400 420dpi cur=1080x2400 "
      "app=1080x2274 "
      "rng=1080x1017-2274x2274\n    mRotation=0\n";
  if (state.faults.contains("install-prompt"))
    dump +=
        "  mCurrentFocus=Window{3c1d u0 "
        "com.android.vending/"
        "com.google.android.finsky.protectdialogs.activity."
        "PlayProtectDialogsActivity}\n";
  if (state.options.sdk < 30) return dump;
  const bool up = state.android.KeyboardIsUp();
  return absl::StrFormat(
      "%s      InsetsSource %s frame=[0,%d][1080,2400] visible=%s\n", dump,
      state.options.sdk >= 34 ? "id=3 type=ime" : "type=ITYPE_IME",
      up ? kKeyboard.top : kKeyboard.bottom, up ? "true" : "false");
}

// Its frame spans nearly the whole screen, and its region outlasts it.
std::string DumpKeyboardWindow(PhoneState& state) {
  return absl::StrFormat(
      "WINDOW MANAGER WINDOWS (dumpsys window windows)\n  Window #0 "
      "Window{5e1f u0 InputMethod}:\n"
      "    mViewVisibility=%s mHaveFrame=true\n    touchable "
      "region=SkRegion((0,%d,1080,2400))\n"
      "    mFrame=[0,63][1080,2400]\n",
      state.android.KeyboardIsUp() ? "0x0" : "0x8", kKeyboard.top);
}

std::string DumpPolicy(const PhoneState& state) {
  const char* locked = state.android.locked ? "true" : "false";
  if (state.options.sdk < 28)
    return absl::StrCat("    mShowingLockscreen=", locked,
                        " mShowingDream=false\n");
  return absl::StrCat("    KeyguardServiceDelegate\n      showing=", locked,
                      "\n      occluded=false\n      secure=false\n");
}

}  // namespace

std::optional<std::string> DumpWindowService(
    PhoneState& state, const std::vector<std::string>& args) {
  const std::string service = args.empty() ? "" : args[0];
  const bool folded = state.faults.contains("folded");
  if (service == "window") {
    return args.back() == "policy"        ? DumpPolicy(state)
           : args.back() == "InputMethod" ? DumpKeyboardWindow(state)
                                          : DumpDisplays(state);
  }
  if (service == "input_method") {
    const char* shown = state.android.KeyboardIsUp() ? "true" : "false";
    return absl::StrCat("  mShowRequested=", shown,
                        " mShowForced=false mInputShown=", shown,
                        "\n  mIsInputViewShown=", shown, " mStatusIcon=0\n");
  }
  if (service == "SurfaceFlinger") {
    return absl::StrCat("Display ", kInnerPanel, " (HWC display 0): port=0\n",
                        folded ? absl::StrCat("Display ", kOuterPanel,
                                              " (HWC display 1): port=1\n")
                               : "");
  }
  if (service != "display") return std::nullopt;
  return absl::StrCat(
      "  mViewports=[DisplayViewport{type=INTERNAL, valid=true, isActive=true, "
      "displayId=0, uniqueId='local:",
      folded ? kOuterPanel : kInnerPanel, "', orientation=0}]\n");
}

}  // namespace uiwire::sim
