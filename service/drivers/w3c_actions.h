#pragma once

#include <optional>

#include "service/drivers/input.h"
#include "service/drivers/webdriver.h"

namespace uiwire {

// The body of `POST /actions` for a gesture. Empty for other input.
std::optional<Json> W3cActions(const Input& input);

}  // namespace uiwire
