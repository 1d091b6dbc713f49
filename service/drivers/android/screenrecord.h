#pragma once

#include <functional>
#include <string>
#include "service/drivers/device_shell.h"
#include "service/storage/temp_file.h"

namespace uiwire::service {

// One run of Android's `screenrecord`, and the file that it writes on the
// phone. Ownership: borrows the shell. Threads: one at a time.
class Screenrecord {
 public:
  // The longest that one run may last on this phone. It also removes the files
  // that earlier runs left.
  static absl::StatusOr<Duration> Prepare(const DeviceShell& shell);

  // Returns once it has got past the usual ways of failing.
  static absl::StatusOr<Screenrecord> Start(const DeviceShell& shell,
                                            Duration limit);

  // Returns once it has ended, at its limit or soon after `should_stop`.
  absl::Status AwaitEnd(const std::function<bool()>& should_stop);

  // Moves the film here. Fails unless it is a finished MP4.
  absl::Status Pull(TempFile& file);

 private:
  Screenrecord(const DeviceShell& shell, std::string path, adb::Socket socket)
      : shell_(&shell), path_(std::move(path)), socket_(std::move(socket)) {}

  // Reads what it prints until `deadline`. Returns whether it has ended.
  absl::StatusOr<bool> Listen(Instant deadline);
  absl::Status Failed() const;

  const DeviceShell* shell_;
  std::string path_;
  adb::Socket socket_;
  int pid_ = 0;
  std::string words_;
};

}  // namespace uiwire::service
