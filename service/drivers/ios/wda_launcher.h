#pragma once

#include "service/drivers/ios/wda_client.h"
#include "service/drivers/launcher.h"

namespace uiwire::service {

// `announce` is told which app is about to come to the front. It borrows
// `client`.
std::unique_ptr<Launcher> WdaLauncher(
    WdaClient& client,
    std::function<absl::Status(const std::string&)> announce);

}  // namespace uiwire::service
