#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include "service/calls/shell_call.h"

namespace uiwire::service {

// `field` is the package's own.
absl::Status CheckPackage(const std::string& package, const std::string& field);

// What Android knows of an app, for the phone's current user.
struct InstalledApp {
  std::string package;
  int user = 0;
  int app_id = 0;  // Its uid, less the user's part.
  std::string version_name;
  int64_t version_code = 0;
  std::map<std::string, bool>
      permissions;  // All that it asks for, and whether it has each.
  std::set<std::string> granted_at_install;

  // "--user N PACKAGE", for a command. Without it, some act on user 0.
  std::string Arguments() const;
};

// From `dumpsys package PACKAGE`. Unset if that user does not have it.
std::optional<InstalledApp> ParseApp(absl::string_view dump,
                                     const std::string& package, int user);

absl::StatusOr<int> CurrentUser(const ShellSession& shell);
// APP_NOT_FOUND if it is not installed.
absl::StatusOr<InstalledApp> ReadApp(const ShellSession& shell,
                                     const std::string& package);
// Of its main process.
absl::StatusOr<std::set<int>> ReadPids(const ShellSession& shell,
                                       const std::string& package);

}  // namespace uiwire::service
