#pragma once

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "adb/socket.h"

namespace uiwire::service {

// The stream of a `cmd package` command that reads an APK from its input.

// Every phone that has `cmd` has this service too. `exec:` would pass the APK
// through a terminal, 4 KiB at a time.
inline constexpr char kCmdPackage[] = "shell,v2,raw:cmd package ";

// Sends pieces until `piece_at` gives an empty one, or the command ends early,
// as it does to refuse. What the phone says meanwhile goes to `answer`. Only
// `piece_at`'s errors are returned, since the answer tells of the link's.
absl::Status StreamApk(
    adb::Socket& socket,
    const std::function<absl::StatusOr<std::string>(size_t offset)>& piece_at,
    std::string& answer, adb::Deadline deadline);

// Adds what the phone says to `answer`. Returns false if it may say more after
// `deadline`.
bool ReadInstallAnswer(adb::Socket& socket, std::string& answer,
                       adb::Deadline deadline);

// Warnings may come first.
bool SaysSuccess(absl::string_view answer);

}  // namespace uiwire::service
