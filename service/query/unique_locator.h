#pragma once

#include <string>

#include "service/query/layout/scene.h"

namespace uiwire::service {

// A locator that finds `id` and no other node of the scene. It prefers what
// survives a new build or a scroll: an id or words, then those inside a named
// ancestor or in a named row, and only then a position. Takes O(log n) after
// the scene's first.
std::string UniqueLocator(const Scene& scene, NodeId id);

}  // namespace uiwire::service
