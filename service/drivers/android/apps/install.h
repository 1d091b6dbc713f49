#pragma once

#include "service/drivers/android/adb_session.h"
#include "service/drivers/apps.h"

namespace uiwire::service {

absl::StatusOr<Installed> InstallApks(const AdbSession& adb,
                                      const Installation& installation,
                                      const Gate& gate);

}  // namespace uiwire::service
