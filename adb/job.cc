#include "adb/job.h"

#include "absl/strings/str_cat.h"
#include "adb/failure.h"
#include "adb/shell_protocol.h"

namespace uiwire::adb {
namespace {

// adbd tells only its own child of a hang-up, and Android 6 not even that, so a
// watchdog waits for the end of the input. The shell leads the process group.
// What the command leaves running gets SIGHUP, as when a terminal closes: a
// little later and twice, since a program that is still starting can miss it.
std::string WithWatchdog(absl::string_view command) {
  return absl::StrCat(
      "exec 3<&0; (trap '' HUP; read x <&3; kill -KILL -$$ || pkill -KILL -P "
      "$$) >/dev/null 2>&1 & w=$!; sh -c ",
      Quote(command),
      " </dev/null 3<&-; s=$?; trap '' HUP; { kill -KILL $w; wait $w; } "
      "2>/dev/null; "
      "(exec </dev/null >/dev/null 2>&1 3<&-; for t in 0.3 2; do sleep $t; "
      "kill -HUP -$$; done) & ");
}

absl::StatusOr<int> FollowPackets(Socket& socket, BoundedOutput& out,
                                  BoundedOutput& err, Deadline deadline) {
  while (true) {
    const absl::StatusOr<ShellPacket> packet = ReadPacket(socket, deadline);
    if (!packet.ok()) return packet.status();
    if (packet->kind == PacketKind::kStdout) out.Append(packet->payload);
    if (packet->kind == PacketKind::kStderr) err.Append(packet->payload);
    if (packet->kind == PacketKind::kExit)
      return static_cast<uint8_t>(packet->payload[0]);
  }
}

absl::StatusOr<int> FollowToMarker(Socket& socket, const std::string& marker,
                                   BoundedOutput& out, Deadline deadline) {
  constexpr size_t kRoomForMarker = 64;
  for (std::string held;;) {
    const absl::StatusOr<absl::string_view> bytes = socket.Peek(deadline);
    if (!bytes.ok() || bytes->empty()) {
      out.Append(held);
      return bytes.ok() ? Fail(Failure::kLinkLost, "the stream ended")
                        : bytes.status();
    }
    absl::StrAppend(&held, *bytes);
    socket.Consume(bytes->size());
    const std::optional<int> status = TakeEndMarker(held, marker);
    const size_t certain =
        held.size() - (status ? 0 : std::min(held.size(), kRoomForMarker));
    out.Append(held.substr(0, certain));
    held.erase(0, certain);
    if (status) return *status;
  }
}

}  // namespace

void BoundedOutput::Append(absl::string_view bytes) {
  total_ += bytes.size();
  const size_t room = half_ - head_.size();
  absl::StrAppend(&head_, bytes.substr(0, room));
  absl::StrAppend(&tail_, absl::ClippedSubstr(bytes, room));
  if (tail_.size() > 2 * half_) tail_.erase(0, tail_.size() - half_);
}

std::string BoundedOutput::Text() const {
  if (omitted() == 0) return head_ + tail_;
  return absl::StrCat(head_, "\n[", omitted(), " bytes left out]\n",
                      tail_.substr(tail_.size() - half_));
}

absl::StatusOr<int> RunJob(const Transport& transport,
                           absl::string_view command, BoundedOutput& out,
                           BoundedOutput& err, Deadline deadline) {
  const absl::StatusOr<bool> v2 = transport.HasFeature("shell_v2", deadline);
  if (!v2.ok()) return v2.status();
  const std::string marker = Nonce();
  absl::StatusOr<Socket> socket = transport.Open(
      *v2 ? absl::StrCat("shell,v2,raw:", WithWatchdog(command), "exit $s")
          : absl::StrCat("exec:", WithWatchdog(command), "echo ", marker,
                         ":$s"),
      deadline);
  if (!socket.ok()) return socket.status();
  absl::StatusOr<int> status =
      *v2 ? FollowPackets(*socket, out, err, deadline)
          : FollowToMarker(*socket, marker, out, deadline);
  if (!status.ok()) return MarkMayHaveRun(status.status());
  return status;
}

}  // namespace uiwire::adb
