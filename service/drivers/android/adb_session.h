#pragma once

#include <memory>

#include "adb/shell.h"
#include "adb/sync.h"
#include "service/drivers/confirmation.h"
#include "service/drivers/real_time.h"

namespace uiwire::service {

// Runs commands on a phone, each on a socket of its own, until a deadline.
// Errors are in callers' terms. Threads: any.
struct AdbSession {
  // It and its copies ask only once for what cannot change while the link
  // lasts.
  static AdbSession ForOneLink(adb::Transport transport);

  // The same, with a deadline that is at most this far off.
  AdbSession Within(Duration limit) const {
    AdbSession sooner = *this;
    sooner.deadline = std::min(deadline, Now() + limit);
    return sooner;
  }
  // The same, with one shell for all its queries.
  AdbSession KeepingAShell() const {
    AdbSession keeping = *this;
    keeping.spare_shell = std::make_shared<adb::SpareShell>(transport);
    return keeping;
  }

  // For a command that changes nothing.
  absl::StatusOr<adb::CommandResult> Query(absl::string_view command) const;
  // For one that does. OUTCOME_UNKNOWN if it is not acknowledged.
  absl::StatusOr<adb::CommandResult> Execute(absl::string_view command,
                                             const Gate& gate) const;
  // The stream is the command's input and output.
  absl::StatusOr<adb::Socket> Start(absl::string_view command) const;
  absl::StatusOr<adb::Sync> OpenSync() const;

  // The API level, or INT_MAX if the phone does not say. UNSUPPORTED if it is
  // lower than `oldest`.
  absl::StatusOr<int> Sdk(int oldest = 0) const;

  // Asks again and again, since a phone takes a moment to show a change.
  // Returns false if it still does not hold after `patience`.
  absl::StatusOr<bool> Await(
      Duration patience,
      const std::function<absl::StatusOr<bool>()>& holds) const;

  adb::Transport transport;
  Instant deadline = Instant::max();
  std::shared_ptr<adb::Interrupt> interrupt;    // If it owns the transport's.
  std::shared_ptr<std::atomic<int>> known_sdk;  // May be null. Zero until read.
  std::shared_ptr<adb::SpareShell> spare_shell;  // May be null.
};

// "The phone could not WHAT", with the reason that its words suggest.
absl::Status CommandFailed(absl::string_view what,
                           const adb::CommandResult& result);

// Whether a tool's output says that Android refused it.
bool SaysPermissionDenied(absl::string_view words);

}  // namespace uiwire::service
