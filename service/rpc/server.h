#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "service/devices/registry.h"
#include "service/tasks/engine.h"

namespace uiwire {

// The gRPC server, with health and reflection. Destroying it stops it, which
// is quick once the engine has been shut down.
// Ownership: borrows the engine and the registry.
class RpcServer {
 public:
  // `listen` is HOST:PORT or unix:PATH.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(
      const std::string& listen, Engine& engine, Registry& registry);
  virtual ~RpcServer() = default;

  // Where it listens, with port 0 replaced by the one chosen.
  virtual const std::string& address() const = 0;
};

}  // namespace uiwire
