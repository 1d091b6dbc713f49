// Turns signals into events, whichever of gRPC's threads they land on.
#pragma once

#include <chrono>
#include <functional>
#include <initializer_list>

namespace uiwire::cli {

void CatchSignals(std::initializer_list<int> signals);

// The next signal caught, or 0 if `limit` passes first.
int NextSignal(std::chrono::milliseconds limit);

// On SIGINT or SIGTERM, runs `tidy` on another thread, and exits.
void ExitOnInterrupt(std::function<void()> tidy);

}  // namespace uiwire::cli
