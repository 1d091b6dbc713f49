#pragma once

#include "adb/job.h"
#include "adb/shell.h"
#include "adb/sync.h"
#include "service/base/clock.h"

namespace uiwire::service {

// A device's shell and files. Each method opens a stream of its own and blocks.
// Errors are the adb library's, so that they say whether a command may have
// run. Threads: any.
class DeviceShell {
 public:
  virtual ~DeviceShell() = default;

  virtual absl::StatusOr<adb::CommandResult> Run(absl::string_view command,
                                                 Instant deadline) const = 0;
  // For a long command. Its process group is killed if the stream ends first.
  virtual absl::StatusOr<int> RunJob(absl::string_view command,
                                     adb::BoundedOutput& out,
                                     adb::BoundedOutput& err,
                                     Instant deadline) const = 0;
  // The stream is the command's input and output.
  virtual absl::StatusOr<adb::Socket> Start(absl::string_view command,
                                            Instant deadline) const = 0;
  virtual absl::StatusOr<adb::Sync> OpenFiles(Instant deadline) const = 0;

  // Fails every blocked and later call, on its streams too.
  virtual void Interrupt() = 0;
  // Returns true, early, once interrupted.
  virtual bool SleepUntil(Instant time) const = 0;
};

}  // namespace uiwire::service
