#pragma once

#include "service/drivers/fixed_device.h"

namespace uiwire::service {

// The iPhone or iOS simulator whose WebDriverAgent is at `url`.
absl::StatusOr<FixedDevice> WdaDevice(const std::string& name,
                                      const std::string& url);

}  // namespace uiwire::service
