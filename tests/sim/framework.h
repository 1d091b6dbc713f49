// The link to a framework phone: real Android code on a JVM, in
// tests/framework. It stands in for the screen and the agent. adbd and the
// shell stay ours.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "tests/sim/tools.h"

namespace uiwire::sim {

// The exit code, or nothing if this is no command for a framework phone.
std::optional<int> RunOnFramework(const std::string& tool,
                                  const ToolCall& call);

// What serves its abstract socket `name`. Null if nothing listens there.
// Requests for trees and input are noted in `phone`, as on any other.
std::function<void(int)> FindFrameworkSocket(Phone& phone, int port,
                                             const std::string& name);

// Throws unless it answers `ok`.
void ControlFramework(int port, const std::vector<std::string>& request);

}  // namespace uiwire::sim
