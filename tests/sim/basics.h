#pragma once

#include "service/base/clock.h"
#include "service/base/text.h"
#include "service/drivers/real_time.h"
#include "service/screen/geometry.h"
#include "service/screen/image.h"

// All that the simulator takes from the service: times, shapes and encodings,
// and no rule about how a phone behaves.
namespace uiwire::sim {

using service::AppendCharacter;
using service::CountCharacters;
using service::Duration;
using service::EncodePng;
using service::Image;
using service::Instant;
using service::Now;
using service::Point;
using service::Rect;
using service::TakeCharacter;
using service::ToMillis;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using std::chrono_literals::operator""min;

}  // namespace uiwire::sim
