#include "tests/sim/uia2_touch.h"

#include "absl/strings/str_cat.h"
#include "tests/sim/tools.h"

namespace uiwire::sim {
namespace {

constexpr int kTickMillis = 20;
constexpr int kLongPressMillis = 400;

std::vector<Stroke> Trace(const nlohmann::json& steps, int& longest) {
  std::vector<Stroke> strokes;
  Point at;
  int clock = 0;
  bool down = false;
  for (const nlohmann::json& step : steps) {
    const std::string type = step.at("type");
    const int millis = type == "pause" || type == "pointerMove"
                           ? step.at("duration").get<int>()
                           : 0;
    const int ticks = (millis + kTickMillis - 1) / kTickMillis * kTickMillis;
    if (type == "pointerDown") strokes.push_back({at, at, clock});
    if (type == "pointerDown" || type == "pointerUp")
      down = type == "pointerDown";
    if (type == "pointerMove") at = {step.at("x"), step.at("y")};
    // A move that takes no time sends no event.
    if (down && ticks > 0) strokes.back().to = at;
    if (down && strokes.back().to == strokes.back().from)
      strokes.back().held += ticks;
    clock += ticks;
  }
  longest = std::max(longest, clock);
  return strokes;
}

}  // namespace

void PerformActions(Phone& phone, const nlohmann::json& body) {
  std::vector<std::vector<Stroke>> fingers;
  int millis = 0;
  for (const nlohmann::json& source : body.at("actions")) {
    fingers.push_back(Trace(source.at("actions"), millis));
    if (fingers.back().empty()) fingers.pop_back();
  }
  phone.WaitUntil([](PhoneState&) { return false; },
                  Now() + std::chrono::milliseconds(millis + kTickMillis));
  InjectStrokes(phone, fingers);
}

void InjectStrokes(Phone& phone,
                   const std::vector<std::vector<Stroke>>& fingers) {
  if (fingers.size() == 2) {
    const Stroke& a = fingers[0][0];
    const Stroke& b = fingers[1][0];
    const std::string kind =
        std::abs(a.to.x - b.to.x) + std::abs(a.to.y - b.to.y) >
                std::abs(a.from.x - b.from.x) + std::abs(a.from.y - b.from.y)
            ? "pinch open"
            : "pinch close";
    Inject(phone, kind, [&](Android& android) {
      if (a.down_at == b.down_at) android.Gesture(kind, a.from, a.to);
    });
    return;
  }
  for (const Stroke& stroke :
       fingers.empty() ? std::vector<Stroke>() : fingers[0]) {
    const bool moved = stroke.from != stroke.to;
    const bool long_held = stroke.held >= kLongPressMillis;
    const std::string kind = moved ? (long_held ? "drag" : "swipe")
                                   : (long_held ? "long press" : "tap");
    Inject(phone, absl::StrCat(kind, " ", stroke.from.x, " ", stroke.from.y),
           [&](Android& android) {
             moved ? android.Gesture(kind, stroke.from, stroke.to)
                   : android.Touch(stroke.from, kind);
           });
  }
}

}  // namespace uiwire::sim
