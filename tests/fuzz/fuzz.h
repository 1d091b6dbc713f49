#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "absl/strings/string_view.h"
#include "adb/socket.h"

namespace uiwire::service::fuzz {

// Each target defines this.
void Fuzz(absl::string_view input);

// A broken property is a finding, as a crash is.
inline void Require(bool holds, const char* property) {
  if (holds) return;
  std::cerr << "does not hold: " << property << "\n";
  std::abort();
}

// A stream on which `bytes` arrive, and which then ends.
inline adb::Socket SocketWith(absl::string_view bytes, adb::Fd& peer) {
  int ends[2];
  Require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0,
          "there are descriptors left");
  peer = adb::Fd(ends[1]);
  send(ends[1], bytes.data(), bytes.size(), 0);
  shutdown(ends[1], SHUT_WR);
  return {adb::Fd(ends[0]), nullptr};
}

}  // namespace uiwire::service::fuzz
