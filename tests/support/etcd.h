#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tests/support/rig.h"

namespace uiwire::service::test {

// A real etcd of one member, on private loopback ports.
class Etcd {
 public:
  // With `certificate` (a stem, as MakeCertificate gives), it requires mutual
  // TLS.
  explicit Etcd(std::string certificate = "", std::string ca = "");

  std::string endpoint() const {
    return "127.0.0.1:" + std::to_string(client_port_);
  }

  // On the same ports. Returns once it serves.
  void Start();
  void Kill() { process_ = nullptr; }
  void LoseData() { std::filesystem::remove_all(folder_.path() / "data"); }

  // Through its JSON gateway, as in Post("kv/put", ...).
  std::string Post(const std::string& route, const std::string& json) const;

 private:
  const std::string certificate_;
  const std::string ca_;
  sim::ScratchFolder folder_;
  int client_port_ = 0;
  std::unique_ptr<sim::Process> process_;
};

}  // namespace uiwire::service::test
