#pragma once

#include "service/drivers/ios/wda_client.h"
#include "service/drivers/settings.h"

namespace uiwire::service {

// Orientation, dark mode and, on Apple's simulator, the clipboard. It borrows
// `client`.
std::unique_ptr<Settings> WdaSettings(WdaClient& client);

}  // namespace uiwire::service
