// uiwired: the service.

#include <signal.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <cstdlib>
#include <iostream>

#include "service/base/memory.h"
#include "service/devices/local_adb.h"
#include "service/drivers/android_driver.h"
#include "service/flags.h"
#include "service/rpc/server.h"

namespace uiwire {
namespace {

// A farm needs several descriptors a phone, and the usual soft limit is 1024.
void RaiseDescriptorLimit() {
  rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

absl::Status Serve(const Config& config) {
  // Blocked before any thread starts, so that only sigwait() sees them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);  // A file size limit is then a full disk.
  KeepScreenSizedBuffers();
  RaiseDescriptorLimit();

  ASSIGN_OR_RETURN(const std::unique_ptr<Journal> journal,
                   Journal::Open(config.state_dir));
  if (config.adb_server_is_default) StartLocalAdbServer(config.adb_servers[0]);
  AndroidDrivers drivers(config.android);
  Registry registry(
      {.servers = config.adb_servers,
       .make_driver =
           [&](const adb::Transport& device) { return drivers.Make(device); },
       .rest_after = config.rest_after,
       .usual_driver = config.android.default_driver == v1::DRIVER_UIAUTOMATOR
                           ? v1::DRIVER_UIAUTOMATOR
                           : v1::DRIVER_UIAUTOMATOR2});
  Engine engine(registry, *journal, config.engine);
  RETURN_IF_ERROR(engine.Load());
  registry.Start();
  absl::StatusOr<std::unique_ptr<RpcServer>> server =
      RpcServer::Start(config.listen, {engine, drivers});
  if (server.ok()) {
    spdlog::info("listening on {}", (*server)->address());
    int received = 0;
    sigwait(&stop_signals, &received);
    spdlog::info("shutting down");
  }
  const bool can_unwind = engine.Shutdown();
  RETURN_IF_ERROR(server.status());
  server->reset();
  journal->Flush();
  if (!can_unwind) std::_Exit(0);
  return absl::OkStatus();
}

}  // namespace
}  // namespace uiwire

int main(int argc, char** argv) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("uiwired"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%e %l %v");
  const absl::StatusOr<uiwire::Config> config = uiwire::ParseFlags(argc, argv);
  const absl::Status status =
      config.ok() ? uiwire::Serve(*config) : config.status();
  if (status.ok()) return 0;
  std::cerr << "uiwired: " << status.message() << "\n";
  return config.ok() ? 1 : 2;
}
