#pragma once

#include "service/drivers/android/android_shell.h"
#include "service/drivers/driver.h"

namespace uiwire::service {

// Reads the screen with Android's own `uiautomator dump`.
Reading CaptureWithUiAutomator(AndroidShell& shell, ScreenCache& cache);

}  // namespace uiwire::service
