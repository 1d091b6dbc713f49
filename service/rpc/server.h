#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "service/base/tls.h"
#include "service/engine/engine.h"
#include "service/farm/membership.h"
#include "service/rpc/metrics.h"

namespace uiwire::service {

// What the handlers call. All of it must outlive the server.
struct Backend {
  Engine& engine;
  Registry& registry;
  Metrics& metrics;
};

struct ServerOptions {
  std::string listen;       // HOST:PORT or unix:PATH.
  std::string http_listen;  // HOST:PORT, or empty.
  TlsFiles tls;
  std::filesystem::path token_file;
  FarmOptions farm;
  Duration keepalive = 20s;
  size_t max_open_calls = 100'000;
  size_t max_request_bytes = 256 << 20;
  size_t max_unsent_bytes = 256 << 20;
  size_t max_watch_backlog = 30'000;
};

// The gRPC server, with health and reflection, and the status pages. Destroying
// it stops it, which is quick once the engine has been shut down.
class RpcServer {
 public:
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(
      const ServerOptions& options, const Backend& backend);

  virtual ~RpcServer() = default;

  // Where it listens, with port 0 replaced by the one chosen.
  virtual const std::string& address() const = 0;

  // Takes in changes to the token file and the certificates, and brings health
  // up to date. Call it often, from one thread.
  virtual void Refresh() = 0;

  // From now on, health says not to send calls here, and none is forwarded. A
  // forwarded action has until `deadline`, which destruction waits for.
  virtual void BeginDrain(Instant deadline) = 0;
};

}  // namespace uiwire::service
