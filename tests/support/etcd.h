#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tests/sim/process.h"

namespace uiwire::service::test {

// A real etcd of three members, on private loopback ports.
class Etcd {
 public:
  // With `certificate` (a stem, as MakeCertificate gives), it requires mutual
  // TLS of its clients.
  explicit Etcd(std::string certificate = "", std::string ca = "");

  // As --etcd takes them.
  std::string endpoints() const;

  // On the same ports. Returns once all serve.
  void Start();
  void Kill();
  void KillMember(int index) { members_[index].process = nullptr; }
  void LoseData() { std::filesystem::remove_all(folder_.path() / "data"); }
  // Through its JSON gateway, as in Post("kv/put", ...).
  std::string Post(const std::string& route, const std::string& json) const;

 private:
  struct Member {
    std::string name;
    std::string client_address;
    std::string peer_url;
    std::unique_ptr<sim::Process> process;
  };

  const std::string certificate_;
  const std::string ca_;
  sim::ScratchFolder folder_;
  std::vector<Member> members_;
};

}  // namespace uiwire::service::test
