#include "tests/sim/adb_server.h"

#include <stdexcept>
#include <thread>

#include "adb/server.h"
#include "tests/sim/basics.h"
#include "tests/sim/io.h"

namespace uiwire::sim {

AdbServer::AdbServer(std::filesystem::path home, bool is_guarded)
    : home_(std::move(home)), is_guarded_(is_guarded) {
  // Another program may take the port between our choosing it and adb's bind.
  for (int attempt = 0; attempt < 5; ++attempt) {
    endpoint_.port = 0;
    if (!is_guarded) ListenOnLoopback(endpoint_.port);
    if (TryStart()) return;
  }
  throw std::runtime_error("the adb server did not start");
}

void AdbServer::Start() {
  if (!TryStart()) throw std::runtime_error("the adb server did not restart");
}

bool AdbServer::TryStart() {
  const std::string path = home_ / "adb.sock";
  std::filesystem::remove(path);
  process_ = std::make_unique<Process>(Process::Options{
      .argv = {"adb", "-L",
               is_guarded_ ? "localfilesystem:" + path
                           : "tcp:" + std::to_string(endpoint_.port),
               "server", "nodaemon"},
      .environment = {"HOME=" + home_.string(), "TMPDIR=" + home_.string(),
                      "ADB_USB=0", "ADB_EMU=0", "ADB_MDNS=0",
                      "ADB_LOCAL_TRANSPORT_MAX_PORT=0"}});
  for (const Instant limit = Now() + 30s;
       Now() < limit && !process_->HasExited();) {
    if (adb::Query(is_guarded_ ? adb::Endpoint{.path = path} : endpoint_,
                   "host:version", limit)
            .ok()) {
      if (is_guarded_) relay_.emplace(endpoint_.port, path);
      return true;
    }
    std::this_thread::sleep_for(5ms);
  }
  return false;
}

}  // namespace uiwire::sim
