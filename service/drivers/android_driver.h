#pragma once

#include <memory>

#include "adb/transport.h"
#include "service/drivers/driver.h"

namespace uiwire {

// The driver for an Android device on adb. It connects on first use.
std::shared_ptr<Driver> MakeAndroidDriver(adb::Transport transport);

}  // namespace uiwire
