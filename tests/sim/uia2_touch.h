#pragma once

#include <nlohmann/json.hpp>

#include "tests/sim/phone.h"

namespace uiwire::sim {

// Plays W3C pointer actions in the server's 20 ms ticks. Throws
// nlohmann::json::exception if a required field is missing.
void PerformActions(Phone& phone, const nlohmann::json& body);

// One finger, from down to up.
struct Stroke {
  Point from;
  Point to;
  int down_at = 0;
  int held = 0;  // Before it first moved.
};
// Does what each finger's strokes would, once they are over.
void InjectStrokes(Phone& phone,
                   const std::vector<std::vector<Stroke>>& fingers);

}  // namespace uiwire::sim
