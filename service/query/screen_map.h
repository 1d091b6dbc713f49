#pragma once

#include "service/query/layout/scene.h"
#include "uiwire/v1/ui.pb.h"

namespace uiwire::service {

// Adds one entry for each visible control that is not wholly covered.
void FillMap(const Scene& scene, v1::MapResponse& map);

// As FillElement(), with the locator and, on a device, the ref.
void FillAddressableElement(const Scene& scene, NodeId id,
                            v1::Element& element);

}  // namespace uiwire::service
