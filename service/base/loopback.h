#pragma once

#include <arpa/inet.h>

#include <string>

#include "absl/strings/match.h"

// All in this header, since the C++ client uses it without the service.
namespace uiwire::service {

// Whether HOST:PORT or unix:PATH can be reached from this host only.
inline bool IsOnThisHostOnly(const std::string& address) {
  const std::string host = address.substr(0, address.rfind(':'));
  in_addr parsed;
  return absl::StartsWith(address, "unix:") || host == "localhost" ||
         host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &parsed) == 1 &&
          ntohl(parsed.s_addr) >> 24 == IN_LOOPBACKNET);
}

}  // namespace uiwire::service
