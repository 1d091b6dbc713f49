#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "service/drivers/android/adb_session.h"

namespace uiwire::service {

// What Android knows of an app, for the phone's current user.
struct InstalledApp {
  std::string package;
  int user = 0;
  int app_id = 0;  // Its uid, less the user's part.
  std::string version_name;
  int64_t version_code = 0;
  std::string code_path;  // Each install has its own. It may be empty.
  bool system = false;
  bool has_other_users = false;
  std::map<std::string, bool>
      permissions;  // All that it asks for, and whether it has each.
  std::set<std::string> granted_at_install;
  std::set<std::string> listed;  // Those that Android gives a state for.
  // The special accesses that were set, each with whether that was for its uid.
  std::map<std::string, bool> access_set;

  // "--user N PACKAGE", for a command. Without it, some act on user 0.
  std::string Arguments() const;
};

// From `dumpsys package PACKAGE`. Unset if that user does not have it.
std::optional<InstalledApp> ParseApp(absl::string_view dump,
                                     const std::string& package, int user);

absl::StatusOr<int> CurrentUser(const AdbSession& adb);

// Version codes, by package, from `pm list packages` with these options.
absl::StatusOr<std::map<std::string, int64_t>> ListPackages(
    const AdbSession& adb, const std::string& options);

// APP_NOT_FOUND only if the phone says that it is not installed. `known_user`
// is the current one, if that has just been read.
absl::StatusOr<InstalledApp> ReadApp(
    const AdbSession& adb, const std::string& package,
    std::optional<int> known_user = std::nullopt);

// Of an app's main process, for every user. Unset if the phone does not say.
using Pids = std::optional<std::set<int>>;
absl::StatusOr<Pids> ReadPids(const AdbSession& adb,
                              const std::string& package);

// NOT_CONFIRMED if a process from `before` goes on running. One that has come
// back with another pid was stopped.
absl::StatusOr<Confirmation> ConfirmStopped(const AdbSession& adb,
                                            const std::string& package,
                                            const Pids& before);

}  // namespace uiwire::service
