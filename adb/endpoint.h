#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace uiwire::adb {

// Where a server listens: a TCP address, or a Unix socket if `path` is set.
struct Endpoint {
  std::string host = "127.0.0.1";
  int port = 5037;
  std::string path;  // An abstract socket's starts with NUL.

  std::string ToString() const;
  bool operator==(const Endpoint&) const = default;
};

// Accepts HOST:PORT, [IPV6]:PORT, and adb's own tcp:PORT, tcp:HOST:PORT,
// localfilesystem:PATH and localabstract:NAME.
absl::StatusOr<Endpoint> ParseEndpoint(absl::string_view text);

// The server that the stock `adb` client would use in this environment.
absl::StatusOr<Endpoint> EndpointFromEnvironment();

}  // namespace uiwire::adb
