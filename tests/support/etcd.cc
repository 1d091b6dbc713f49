#include "tests/support/etcd.h"

#include <fcntl.h>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "tests/sim/io.h"
#include "tests/support/rig.h"

namespace uiwire::service::test {

Etcd::Etcd(std::string certificate, std::string ca)
    : certificate_(std::move(certificate)), ca_(std::move(ca)) {
  std::vector<sim::Fd> taken;  // So that no port is chosen twice.
  const auto free_address = [&] {
    int port = 0;
    taken.push_back(sim::ListenOnLoopback(port));
    return absl::StrCat("127.0.0.1:", port);
  };
  for (const char* name : {"a", "b", "c"})
    members_.push_back({name, free_address(), "http://" + free_address()});
  taken.clear();
  Start();
}

std::string Etcd::endpoints() const {
  return absl::StrJoin(members_, ",", [](std::string* out, const Member& m) {
    *out += m.client_address;
  });
}

void Etcd::Kill() {
  for (Member& member : members_) member.process = nullptr;
}

void Etcd::Start() {
  const std::string cluster =
      absl::StrJoin(members_, ",", [](std::string* out, const Member& m) {
        *out += m.name + "=" + m.peer_url;
      });
  for (Member& member : members_) {
    const sim::Fd log(open((folder_.path() / member.name).c_str(),
                           O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
    const std::string url =
        (certificate_.empty() ? "http://" : "https://") + member.client_address;
    sim::Process::Options options = {
        .argv = {"etcd", "--name=" + member.name,
                 "--data-dir=" +
                     (folder_.path() / "data" / member.name).string(),
                 "--listen-client-urls=" + url,
                 "--advertise-client-urls=" + url,
                 "--listen-peer-urls=" + member.peer_url,
                 "--initial-advertise-peer-urls=" + member.peer_url,
                 "--initial-cluster=" + cluster, "--heartbeat-interval=50",
                 "--election-timeout=500"},
        .stdio = {-1, log.get(), log.get()}};
    if (!certificate_.empty()) {
      options.argv.insert(
          options.argv.end(),
          {"--cert-file=" + certificate_ + ".pem",
           "--key-file=" + certificate_ + ".key",
           "--trusted-ca-file=" + ca_ + ".pem", "--client-cert-auth"});
    }
    member.process = std::make_unique<sim::Process>(options);
  }
  for (const Member& member : members_) {
    PollUntil([&] {
      const std::string log = sim::ReadWholeFile(folder_.path() / member.name);
      if (member.process->HasExited())
        throw std::runtime_error("etcd exited: " + log);
      return absl::StrContains(log, "ready to serve client");
    });
  }
}

std::string Etcd::Post(const std::string& route,
                       const std::string& json) const {
  return RunProgram({"curl", "-s", "--noproxy", "*", "-d", json,
                     absl::StrCat("http://", members_[0].client_address, "/v3/",
                                  route)})
      .out;
}

}  // namespace uiwire::service::test
