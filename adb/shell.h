#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "adb/socket.h"
#include "adb/transport.h"

namespace uiwire::adb {

struct CommandResult {
  std::string out;
  std::string err;  // Empty without shell_v2, where `out` has both streams.
  int exit_code = 0;
};

// Runs commands on one device, over one long-lived shell where the device has
// shell_v2 and over a socket each where it has not.
//
// A command is shell source: pass a caller's text through Quote(). It is never
// retried, and a non-zero exit code is a result, not an error. An error is
// marked MayHaveRun unless the command was certainly not sent.
//
// Threads: one at a time.
class Shell {
 public:
  // More than the largest hierarchy or screenshot that the service accepts.
  static constexpr size_t kOutputLimit = 24 << 20;

  explicit Shell(Transport transport) : transport_(std::move(transport)) {}

  // Makes sure of a live connection. Returns true if it is a new one.
  absl::StatusOr<bool> Connect(Deadline deadline);

  // Runs `command` in the long-lived shell, in a subshell with no input. Any
  // error discards the connection.
  absl::StatusOr<CommandResult> Run(absl::string_view command,
                                    Deadline deadline);

  // Runs `command` on a socket of its own.
  absl::StatusOr<CommandResult> RunAlone(absl::string_view command,
                                         Deadline deadline);

  void Disconnect();

  const Transport& transport() const { return transport_; }

 private:
  absl::Status LearnProtocol(Deadline deadline);
  absl::StatusOr<CommandResult> RunInSession(absl::string_view command,
                                             Deadline deadline);

  const Transport transport_;
  std::optional<bool> has_shell_v2_;
  std::optional<Socket> session_;
};

// A long-lived shell for any thread, which spares a command the start of one.
// While it is busy, other commands run alone.
class SpareShell {
 public:
  explicit SpareShell(const Transport& transport) : shell_(transport) {}

  absl::StatusOr<CommandResult> Run(absl::string_view command,
                                    Deadline deadline);

 private:
  Shell shell_;
  std::atomic<bool> is_busy_ = false;
};

}  // namespace uiwire::adb
