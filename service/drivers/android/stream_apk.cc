#include "service/drivers/android/stream_apk.h"

#include "absl/strings/match.h"
#include "adb/failure.h"
#include "adb/shell_protocol.h"
#include "service/base/error.h"

namespace uiwire::service {
namespace {

// Returns false at the command's end.
bool TakePacket(adb::Socket& socket, std::string& answer,
                adb::Deadline deadline) {
  const absl::StatusOr<adb::ShellPacket> packet =
      adb::ReadPacket(socket, deadline);
  if (!packet.ok() || packet->kind == adb::PacketKind::kExit) return false;
  answer += packet->payload;
  return answer.size() < 64 << 10;
}

}  // namespace

absl::Status StreamApk(
    adb::Socket& socket,
    const std::function<absl::StatusOr<std::string>(size_t)>& piece_at,
    std::string& answer, adb::Deadline deadline) {
  for (size_t at = 0;;) {
    // It may be only a warning, such as an old phone's linker gives.
    while (!socket.IsQuiet()) {
      if (!TakePacket(socket, answer, deadline)) return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const std::string piece, piece_at(at));
    if (piece.empty() ||
        !socket
             .Write(adb::EncodePacket(adb::PacketKind::kStdin, piece), deadline)
             .ok())
      break;
    at += piece.size();
  }
  return absl::OkStatus();
}

bool ReadInstallAnswer(adb::Socket& socket, std::string& answer,
                       adb::Deadline deadline) {
  while (true) {
    const absl::StatusOr<absl::string_view> more = socket.Peek(deadline);
    if (!more.ok())
      return adb::FailureOf(more.status()) != adb::Failure::kTimedOut;
    if (more->empty() ||
        !TakePacket(socket, answer, deadline + std::chrono::seconds(1)))
      break;
  }
  return true;
}

bool SaysSuccess(absl::string_view answer) {
  return absl::StrContains(absl::StrCat("\n", answer), "\nSuccess");
}

}  // namespace uiwire::service
