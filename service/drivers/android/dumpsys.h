// Reads what `dumpsys` and its relatives print about displays, the keyboard and
// apps. No I/O.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "service/screen/geometry.h"
#include "service/screen/window.h"

namespace uiwire::service {

// `dumpsys window displays` prints a block for each display, and the built-in
// one is not always first. This drops the others' blocks.
std::string WithoutOtherDisplays(absl::string_view output);

// The display as now rotated, from `dumpsys window displays; wm size`.
std::optional<Rect> FindDisplay(absl::string_view output, int rotation);

// From `dumpsys input_method`.
std::optional<bool> IsKeyboardShown(absl::string_view output);

// Where the keyboard takes touches, from `dumpsys window InputMethod; dumpsys
// window displays`. Empty if neither says.
Rect FindKeyboardBounds(absl::string_view output);

// Whether dumpsys gave up on a service part of the way. It still exits with 0.
bool IsCutShort(absl::string_view output);

// The focus is under `displays` from Android 10, and under `windows` before
// that.
inline constexpr char kWindowsCommand[] =
    "dumpsys window displays; dumpsys window windows";
// From that command: the apps' windows that show on display 0. Unset if it does
// not say.
std::optional<std::vector<Window>> FindAppWindows(absl::string_view output);
// From that command: the package whose activity has the focus. Empty if none
// has.
std::string FindFocusedApp(absl::string_view output);

// From `dumpsys activity activities`: whether the activity in front is of the
// app `front`, and in a task that `owner` started.
bool IsResumedInTaskOf(absl::string_view output, const std::string& front,
                       const std::string& owner);

// From `dumpsys window displays; wm size`: the quarter turns that give that
// orientation.
int FindTurnsFor(absl::string_view output, v1::Orientation way);

// The ids that `screencap -d` takes, from `dumpsys SurfaceFlinger
// --display-id`.
std::vector<std::string> FindPanels(absl::string_view output);

// The panel that shows display 0 now, from `dumpsys display`. May be empty.
std::string FindActivePanel(absl::string_view output);

// One of an app's launcher activities, the same each time, from `cmd package
// query-activities --brief` or else `dumpsys package`. Empty if there is none.
std::string ChooseLauncherActivity(absl::string_view output,
                                   const std::string& package);

}  // namespace uiwire::service
