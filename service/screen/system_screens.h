// Recognises what the operating system, and not an app, has put on the screen.
#pragma once

#include "service/screen/screen.h"

namespace uiwire::service {

// The owner of Android's error dialogs, and of the chooser of apps.
inline constexpr char kAndroidItself[] = "android";
inline constexpr char kSystemUi[] = "com.android.systemui";
// The home screen of iOS, which also owns its prompts and its lock screen.
inline constexpr char kSpringboard[] = "com.apple.springboard";

// The active window, or under an active keyboard, the top app's. May be null.
const Window* WindowInFront(const Screen& screen);
// Its package. Empty for an empty hierarchy.
absl::string_view AppInFront(const Screen& screen);

// Whether the lock screen hides whatever app is beneath it.
bool IsLockScreen(const Screen& screen);

// Whether Android's dialog about an app that crashed or hangs is in front.
bool IsErrorDialog(const Screen& screen);

bool IsPermissionPrompt(const Screen& screen);

// The button that closes an iOS keyboard from the toolbar on top of it, and
// unlike a key submits nothing. kNoNode if there is none.
NodeId DoneButtonAbove(const Screen& screen, const Rect& keyboard);

}  // namespace uiwire::service
