#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"

#include "service/drivers/android_driver.h"
#include "service/tasks/engine.h"

namespace uiwire {

// What the handlers call. All of it must outlive the server.
struct Backend {
  Engine& engine;

  AndroidDrivers& drivers;
};

// The gRPC server, with health and reflection. Destroying it stops it, which
// is quick once the engine has been shut down.

class RpcServer {
 public:
  // `listen` is HOST:PORT or unix:PATH.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(
      const std::string& listen, const Backend& backend);
  virtual ~RpcServer() = default;

  // Where it listens, with port 0 replaced by the one chosen.
  virtual const std::string& address() const = 0;
};

}  // namespace uiwire
