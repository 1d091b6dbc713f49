#include "adb/shell.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "adb/failure.h"
#include "adb/shell_protocol.h"

namespace uiwire::adb {
namespace {

absl::Status RefuseNul(absl::string_view command) {
  return absl::StrContains(command, '\0')
             ? Fail(Failure::kProtocol, "a shell command cannot hold NUL")
             : absl::OkStatus();
}

std::string WithEndMarker(absl::string_view command, absl::string_view marker) {
  return absl::StrCat("(", command, "\n) </dev/null; echo ", marker, ":$?");
}

// Adds the next packet to `result`, and returns its kind.
absl::StatusOr<PacketKind> Collect(Socket& socket, CommandResult& result,
                                   Deadline deadline) {
  const absl::StatusOr<ShellPacket> packet = ReadPacket(socket, deadline);
  if (!packet.ok()) return MarkMayHaveRun(packet.status());
  if (packet->kind == PacketKind::kStdout) result.out += packet->payload;
  if (packet->kind == PacketKind::kStderr) result.err += packet->payload;
  if (packet->kind == PacketKind::kExit) {
    result.exit_code = static_cast<uint8_t>(packet->payload[0]);
  }
  if (result.out.size() + result.err.size() > Shell::kOutputLimit) {
    return MarkMayHaveRun(Fail(
        Failure::kTooLarge,
        absl::StrCat("the output is over ", Shell::kOutputLimit, " bytes")));
  }
  return packet->kind;
}

absl::StatusOr<CommandResult> RunWithShellV2(const Transport& transport,
                                             absl::string_view command,
                                             Deadline deadline) {
  absl::StatusOr<Socket> socket = transport.Open(
      absl::StrCat("shell,v2,raw:exec </dev/null; ", command), deadline);
  if (!socket.ok()) return socket.status();
  CommandResult result;
  while (true) {
    const absl::StatusOr<PacketKind> kind = Collect(*socket, result, deadline);
    if (!kind.ok()) return kind.status();
    if (*kind == PacketKind::kExit) return result;
  }
}

// `exec:` reports no status, and a lost link looks like a normal end. The
// marker gives the first and reveals the second.
absl::StatusOr<CommandResult> RunWithExec(const Transport& transport,
                                          absl::string_view command,
                                          Deadline deadline) {
  const std::string marker = Nonce();
  absl::StatusOr<Socket> socket = transport.Open(
      absl::StrCat("exec:", WithEndMarker(command, marker)), deadline);
  if (!socket.ok()) return socket.status();
  absl::StatusOr<std::string> output =
      socket->ReadToEnd(Shell::kOutputLimit, deadline);
  if (!output.ok()) return MarkMayHaveRun(output.status());
  const std::optional<int> status = TakeEndMarker(*output, marker);
  if (!status) {
    return MarkMayHaveRun(Fail(Failure::kLinkLost, "the stream ended"));
  }
  return CommandResult{.out = *std::move(output), .exit_code = *status};
}

}  // namespace

absl::Status Shell::LearnProtocol(Deadline deadline) {
  if (has_shell_v2_) return absl::OkStatus();
  const absl::StatusOr<bool> has = transport_.HasFeature("shell_v2", deadline);
  if (has.ok()) has_shell_v2_ = *has;
  return has.status();
}

absl::StatusOr<bool> Shell::Connect(Deadline deadline) {
  if (session_ && session_->IsQuiet()) return false;
  if (has_shell_v2_ == false) return false;
  Disconnect();
  if (absl::Status s = LearnProtocol(deadline); !s.ok()) return s;
  if (!*has_shell_v2_) return true;
  absl::StatusOr<Socket> socket = transport_.Open("shell,v2,raw:sh", deadline);
  if (!socket.ok()) {
    // Only `sh` may have run, not the caller's command.
    return Fail(FailureOf(socket.status()), socket.status().message());
  }
  session_ = *std::move(socket);
  return true;
}

void Shell::Disconnect() {
  session_.reset();
  has_shell_v2_.reset();
}

absl::StatusOr<CommandResult> Shell::Run(absl::string_view command,
                                         Deadline deadline) {
  if (absl::Status s = RefuseNul(command); !s.ok()) return s;
  if (absl::Status s = Connect(deadline).status(); !s.ok()) return s;
  absl::StatusOr<CommandResult> result =
      session_ ? RunInSession(command, deadline)
               : RunWithExec(transport_, command, deadline);
  if (!result.ok()) Disconnect();
  return result;
}

absl::StatusOr<CommandResult> Shell::RunAlone(absl::string_view command,
                                              Deadline deadline) {
  if (absl::Status s = RefuseNul(command); !s.ok()) return s;
  if (absl::Status s = LearnProtocol(deadline); !s.ok()) return s;
  return *has_shell_v2_ ? RunWithShellV2(transport_, command, deadline)
                        : RunWithExec(transport_, command, deadline);
}

absl::StatusOr<CommandResult> Shell::RunInSession(absl::string_view command,
                                                  Deadline deadline) {
  // The two streams are not ordered with each other, so each gets a marker.
  const std::string marker = Nonce();
  const std::string script = absl::StrCat(WithEndMarker(command, marker),
                                          "; echo ", marker, ":0 >&2\n");
  if (absl::Status s =
          session_->Write(EncodePacket(PacketKind::kStdin, script), deadline);
      !s.ok()) {
    return MarkMayHaveRun(s);
  }
  CommandResult result;
  std::optional<int> status;
  bool stderr_ended = false;
  while (!status || !stderr_ended) {
    const absl::StatusOr<PacketKind> kind =
        Collect(*session_, result, deadline);
    if (!kind.ok()) return kind.status();
    if (*kind == PacketKind::kExit) {
      return MarkMayHaveRun(
          Fail(Failure::kLinkLost,
               absl::StrCat("the device's shell exited with status ",
                            result.exit_code, " ", result.err)));
    }
    if (!status) status = TakeEndMarker(result.out, marker);
    if (!stderr_ended) {
      stderr_ended = TakeEndMarker(result.err, marker).has_value();
    }
  }
  result.exit_code = *status;
  return result;
}

absl::StatusOr<CommandResult> SpareShell::Run(absl::string_view command,
                                              Deadline deadline) {
  if (is_busy_.exchange(true))
    return Shell(shell_.transport()).RunAlone(command, deadline);
  absl::StatusOr<CommandResult> result = shell_.Run(command, deadline);
  is_busy_ = false;
  return result;
}

}  // namespace uiwire::adb
