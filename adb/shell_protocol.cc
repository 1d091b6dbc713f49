#include "adb/shell_protocol.h"

#include <algorithm>

#include "absl/random/random.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "adb/failure.h"
#include "adb/little_endian.h"

namespace uiwire::adb {
namespace {

constexpr size_t kPacketHeaderSize = 5;
constexpr uint32_t kLargestPacket = 1 << 20;

}  // namespace

std::string Quote(absl::string_view word) {
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

std::string Nonce() {
  thread_local absl::BitGen random;
  return absl::StrCat(
      absl::Hex(absl::Uniform<uint64_t>(random), absl::kZeroPad16));
}

std::string EncodePacket(PacketKind kind, absl::string_view payload) {
  return absl::StrCat(std::string(1, static_cast<char>(kind)),
                      ToLittleEndian(payload.size()), payload);
}

absl::StatusOr<ShellPacket> ReadPacket(Socket& socket, Deadline deadline) {
  const absl::StatusOr<std::string> header =
      socket.Read(kPacketHeaderSize, deadline);
  if (!header.ok()) return header.status();
  const uint32_t size = FromLittleEndian(header->substr(1));
  const auto kind = static_cast<PacketKind>((*header)[0]);
  if (kind > PacketKind::kCloseStdin || size > kLargestPacket) {
    return Fail(Failure::kProtocol, "the device's shell sent a bad packet");
  }
  absl::StatusOr<std::string> payload = socket.Read(size, deadline);
  if (!payload.ok()) return payload.status();
  return ShellPacket{kind, *std::move(payload)};
}

std::optional<int> TakeEndMarker(std::string& output,
                                 absl::string_view marker) {
  constexpr size_t kLongestEnding = sizeof(":255\r\n");
  const size_t tail_size =
      std::min(output.size(), marker.size() + kLongestEnding);
  const absl::string_view tail =
      absl::string_view(output).substr(output.size() - tail_size);
  const size_t at = tail.find(absl::StrCat(marker, ":"));
  int status = 0;
  if (at == absl::string_view::npos || !absl::EndsWith(tail, "\n") ||
      !absl::SimpleAtoi(tail.substr(at + marker.size() + 1), &status)) {
    return std::nullopt;
  }
  output.resize(output.size() - tail_size + at);
  return status;
}

}  // namespace uiwire::adb
