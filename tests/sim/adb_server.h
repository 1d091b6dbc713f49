#pragma once

#include <memory>

#include "adb/endpoint.h"
#include "tests/sim/process.h"

namespace uiwire::sim {

// A real adb server on a private loopback port. It leaves USB, emulators and
// the user's own server alone.
class AdbServer {
 public:
  // Keeps the server's key under `home`.
  explicit AdbServer(std::filesystem::path home);

  const adb::Endpoint& endpoint() const { return endpoint_; }

  void Kill() { process_.reset(); }
  // On the same port as before. Returns once it answers.
  void Start();

 private:
  bool TryStart();

  const std::filesystem::path home_;
  adb::Endpoint endpoint_;
  std::unique_ptr<Process> process_;
};

}  // namespace uiwire::sim
