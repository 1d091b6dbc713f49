#pragma once

#include "adb/shell.h"
#include "service/drivers/driver.h"

namespace uiwire::ops {

// One piece of work's own way to a phone, beside the worker's. Its methods
// block, and their errors are in callers' terms. Threads: any.
struct Link {
  adb::Transport transport;
  Instant deadline;
  Gate gate;  // Must agree just before anything on the phone changes.

  // For a command that only looks.
  absl::StatusOr<adb::CommandResult> Ask(absl::string_view command) const;

  // For one that changes something. OUTCOME_UNKNOWN if it is not acknowledged.
  absl::StatusOr<adb::CommandResult> Tell(absl::string_view command) const;

  // The API level, or 0 if the phone does not say.
  absl::StatusOr<int> Sdk() const;
};

}  // namespace uiwire::ops
