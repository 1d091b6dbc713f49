#pragma once

#include <string>

#include "service/drivers/ios/wda_client.h"

namespace uiwire::service {

// The settings that WebDriverAgent has: orientation, dark mode and, on Apple's
// simulator, the clipboard.
absl::Status CheckWdaSetting(WdaClient& client, const input::Setting& setting);
absl::StatusOr<std::string> ReadWdaSetting(WdaClient& client,
                                           const input::Setting& setting);
absl::Status WriteWdaSetting(WdaClient& client, const input::Setting& setting,
                             const Gate& gate);

}  // namespace uiwire::service
