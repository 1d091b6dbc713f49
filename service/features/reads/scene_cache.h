#pragma once

#include "service/calls/device_context.h"
#include "service/query/layout/scene.h"

namespace uiwire::service {

// The Scene that all of a device's callers share for as long as its screen is
// the same, with the device's refs. `capture` must have a screen.
ScenePtr SceneOf(DeviceContext& device, const Capture& capture);

// The same, with any windows that the driver listed apart.
ScenePtr SceneWithWindows(DeviceContext& device, const Capture& capture);

}  // namespace uiwire::service
