// Shell quoting, shell v2 packets, and the markers that end a command.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "adb/socket.h"

namespace uiwire::adb {

// Makes `word` one literal argument for the device's shell. No quoting can
// carry NUL; the functions that run commands refuse it.
std::string Quote(absl::string_view word);

// Hex digits that no screen text or earlier command can predict.
std::string Nonce();

enum class PacketKind : uint8_t {
  kStdin,
  kStdout,
  kStderr,
  kExit,
  kCloseStdin
};

struct ShellPacket {
  PacketKind kind;
  std::string payload;
};

std::string EncodePacket(PacketKind kind, absl::string_view payload);
absl::StatusOr<ShellPacket> ReadPacket(Socket& socket, Deadline deadline);

// If `output` ends with `MARKER:STATUS` and a line end, removes that and
// returns the status.
std::optional<int> TakeEndMarker(std::string& output, absl::string_view marker);

}  // namespace uiwire::adb
