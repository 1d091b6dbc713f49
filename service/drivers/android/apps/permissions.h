#pragma once

#include <string>
#include "service/drivers/android/apps/packages.h"

namespace uiwire::service {

absl::Status CheckPermissions(const v1::SetPermissionsAction& set,
                              const std::string& field);

// As ReadApp(), with special access as it really stands, which `dumpsys
// package` does not say.
absl::StatusOr<InstalledApp> ReadAppWithSpecialAccess(
    const ShellSession& shell, const std::string& package);

// Changes nothing if a name is not the app's. Returns a summary.
absl::StatusOr<std::string> SetPermissions(const ShellSession& shell,
                                           const v1::SetPermissionsAction& set);

}  // namespace uiwire::service
