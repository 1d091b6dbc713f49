#pragma once

#include <nlohmann/json.hpp>

#include "tests/sim/phone.h"

namespace uiwire::sim {

// Plays W3C pointer actions in the server's 20 ms ticks. Throws
// nlohmann::json::exception if a required field is missing.
void PerformActions(Phone& phone, const nlohmann::json& body);

}  // namespace uiwire::sim
