#include "tests/sim/adb_server.h"

#include <stdexcept>
#include <thread>

#include "adb/server.h"
#include "tests/sim/basics.h"
#include "tests/sim/io.h"

namespace uiwire::sim {

AdbServer::AdbServer(std::filesystem::path home) : home_(std::move(home)) {
  // Another program may take the port between our choosing it and adb's bind.
  for (int attempt = 0; attempt < 5; ++attempt) {
    endpoint_.port = 0;
    ListenOnLoopback(endpoint_.port);
    if (TryStart()) return;
  }
  throw std::runtime_error("the adb server did not start");
}

void AdbServer::Start() {
  if (!TryStart()) throw std::runtime_error("the adb server did not restart");
}

bool AdbServer::TryStart() {
  process_ = std::make_unique<Process>(Process::Options{
      .argv = {"adb", "-L", "tcp:" + std::to_string(endpoint_.port), "server",
               "nodaemon"},
      .environment = {"HOME=" + home_.string(), "TMPDIR=" + home_.string(),
                      "ADB_USB=0", "ADB_EMU=0", "ADB_MDNS=0",
                      "ADB_LOCAL_TRANSPORT_MAX_PORT=0"}});
  for (const Instant limit = Now() + 30s;
       Now() < limit && !process_->HasExited();) {
    if (adb::Query(endpoint_, "host:version", limit).ok()) return true;
    std::this_thread::sleep_for(5ms);
  }
  return false;
}

}  // namespace uiwire::sim
