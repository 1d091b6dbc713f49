#pragma once

#include <optional>

#include "service/drivers/input.h"
#include "service/drivers/webdriver/webdriver.h"

namespace uiwire::service {

struct TouchDialect {
  double pixels_per_unit = 1;
  bool holds_by_moving = false;  // For a server that shortens a long pause.
};

// The body of `POST /actions` for a gesture. Empty for other input.
std::optional<Json> W3cActions(const Input& input,
                               const TouchDialect& dialect = {});

}  // namespace uiwire::service
