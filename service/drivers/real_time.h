#pragma once

#include "service/base/clock.h"

namespace uiwire::service {

// The system's own time, which sockets and phones follow. Only drivers use it:
// the layers above have a Clock, and give a driver a Duration.
inline Instant Now() { return Clock::System().Now(); }

}  // namespace uiwire::service
