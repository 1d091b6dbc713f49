#pragma once

#include "service/drivers/driver.h"

namespace uiwire::service {

// One way to read and drive an Android phone. Only one runs at a time, since
// Android allows one automation client. The methods are as in Driver.
// Threads: the device's worker.
class AndroidDriver {
 public:
  virtual ~AndroidDriver() = default;

  virtual v1::Driver name() const = 0;
  // Both are called often, and are quick when there is nothing to do.
  virtual absl::Status Start() { return absl::OkStatus(); }
  virtual void Stop() {}

  virtual Reading Capture() = 0;
  // Unset leaves it to the shell.
  virtual std::optional<std::vector<Window>> ListWindows() { return {}; }
  virtual absl::Status Check(const Input& input) = 0;
  virtual absl::Status Send(const Input& input, const Gate& gate) = 0;
};

}  // namespace uiwire::service
