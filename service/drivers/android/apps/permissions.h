#pragma once

#include <string>

#include "service/drivers/android/apps/packages.h"
#include "uiwire/v1/ui.pb.h"

namespace uiwire::service {

// As ReadApp(), with special access as it really stands, which `dumpsys
// package` does not say.
absl::StatusOr<InstalledApp> ReadAppWithSpecialAccess(
    const AdbSession& adb, const std::string& package);

// `pm clear` leaves special access as it is.
absl::Status ResetSpecialAccess(const AdbSession& adb,
                                const std::string& package, const Gate& gate);

absl::StatusOr<Outcome> SetPermissions(const AdbSession& adb,
                                       const v1::SetPermissionsAction& set,
                                       const Gate& gate);

}  // namespace uiwire::service
