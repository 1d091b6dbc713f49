#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace uiwire::service {

// Serves /metrics, /healthz and /readyz over HTTP until destroyed.
class StatusPages {
 public:
  struct Sources {
    std::function<std::string()> metrics;
    std::function<absl::Status()> readiness;
  };

  // `listen` is HOST:PORT.
  static absl::StatusOr<std::unique_ptr<StatusPages>> Start(
      const std::string& listen, Sources sources);

  virtual ~StatusPages() = default;

  // With port 0 replaced by the one chosen.
  virtual const std::string& address() const = 0;
};

}  // namespace uiwire::service
