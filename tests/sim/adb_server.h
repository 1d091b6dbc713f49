#pragma once

#include <memory>

#include "adb/endpoint.h"
#include "tests/sim/own_user.h"
#include "tests/sim/process.h"

namespace uiwire::sim {

// A real adb server on a private loopback port. It leaves USB, emulators and
// the user's own server alone.
class AdbServer {
 public:
  // Keeps the server's key under `home`, which only this user may enter. adb
  // lets in every local user, so if it `is_guarded` it listens there, behind a
  // port that does not.
  AdbServer(std::filesystem::path home, bool is_guarded);

  const adb::Endpoint& endpoint() const { return endpoint_; }

  void Kill() {
    relay_.reset();
    process_.reset();
  }
  // On the same port as before. Returns once it answers.
  void Start();

 private:
  bool TryStart();

  const std::filesystem::path home_;
  const bool is_guarded_;
  adb::Endpoint endpoint_;
  std::unique_ptr<Process> process_;
  std::optional<OwnUserRelay> relay_;
};

}  // namespace uiwire::sim
