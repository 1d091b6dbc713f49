#pragma once

#include "adb/shell.h"
#include "service/drivers/driver.h"

namespace uiwire::service {

// One piece of work's own way to a phone, beside the worker's. Its methods
// block, and their errors are in callers' terms. Threads: any.
struct ShellSession {
  adb::Transport transport;
  Instant deadline;
  Gate gate;  // Must agree just before anything on the phone changes.

  // For a command that only looks.
  absl::StatusOr<adb::CommandResult> Query(absl::string_view command) const;

  // For one that changes something. OUTCOME_UNKNOWN if it is not acknowledged.
  absl::StatusOr<adb::CommandResult> Execute(absl::string_view command) const;

  // The API level, or 0 if the phone does not say.
  absl::StatusOr<int> Sdk() const;
};

}  // namespace uiwire::service
