#include "tests/support/etcd.h"

#include <fcntl.h>

#include "absl/strings/match.h"
#include "tests/sim/io.h"

namespace uiwire::service::test {

Etcd::Etcd(std::string certificate, std::string ca)
    : certificate_(std::move(certificate)), ca_(std::move(ca)) {
  sim::ListenOnLoopback(client_port_);
  Start();
}

void Etcd::Start() {
  const std::string log_path = folder_.path() / "log";
  const sim::Fd log(
      open(log_path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  const std::string url =
      (certificate_.empty() ? "http://" : "https://") + endpoint();
  // A lone member never dials its peer address.
  sim::Process::Options options = {
      .argv = {"etcd", "--data-dir=" + (folder_.path() / "data").string(),
               "--listen-client-urls=" + url, "--advertise-client-urls=" + url,
               "--listen-peer-urls=http://127.0.0.1:0",
               "--heartbeat-interval=20", "--election-timeout=100"},
      .stdio = {-1, log.get(), log.get()}};
  if (!certificate_.empty()) {
    options.argv.insert(
        options.argv.end(),
        {"--cert-file=" + certificate_ + ".pem",
         "--key-file=" + certificate_ + ".key",
         "--trusted-ca-file=" + ca_ + ".pem", "--client-cert-auth"});
  }
  process_ = std::make_unique<sim::Process>(options);
  PollUntil([&] {
    if (process_->HasExited())
      throw std::runtime_error("etcd exited: " + sim::ReadWholeFile(log_path));
    return absl::StrContains(sim::ReadWholeFile(log_path),
                             "ready to serve client");
  });
}

std::string Etcd::Post(const std::string& route,
                       const std::string& json) const {
  return RunProgram({"curl", "-s", "--noproxy", "*", "-d", json,
                     absl::StrCat("http://", endpoint(), "/v3/", route)})
      .out;
}

}  // namespace uiwire::service::test
