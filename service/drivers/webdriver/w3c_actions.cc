#include "service/drivers/webdriver/w3c_actions.h"

#include <cmath>

namespace uiwire::service {
namespace {

class Finger {
 public:
  Finger(Point start, const TouchDialect& dialect) : dialect_(dialect) {
    Move(start, 0ms);
  }

  Finger& Down() { return Add({{"type", "pointerDown"}, {"button", 0}}); }
  Finger& Up() { return Add({{"type", "pointerUp"}, {"button", 0}}); }
  Finger& Pause(Duration time) {
    if (dialect_.holds_by_moving) return Move(at_, time);
    return Add({{"type", "pause"}, {"duration", ToMillis(time)}});
  }
  Finger& Move(Point to, Duration time) {
    at_ = to;
    return Add({{"type", "pointerMove"},
                {"duration", ToMillis(time)},
                {"x", std::lround(to.x / dialect_.pixels_per_unit)},
                {"y", std::lround(to.y / dialect_.pixels_per_unit)}});
  }

  const Json& steps() const { return steps_; }

 private:
  Finger& Add(Json step) {
    steps_.push_back(std::move(step));
    return *this;
  }

  TouchDialect dialect_;
  Point at_;
  Json steps_ = Json::array();
};

Json Together(std::initializer_list<Finger> fingers) {
  Json sources = Json::array();
  for (const Finger& finger : fingers) {
    sources.push_back({{"type", "pointer"},
                       {"id", "finger" + std::to_string(sources.size() + 1)},
                       {"parameters", {{"pointerType", "touch"}}},
                       {"actions", finger.steps()}});
  }
  return {{"actions", sources}};
}

}  // namespace

std::optional<Json> W3cActions(const Input& input,
                               const TouchDialect& dialect) {
  if (const auto* tap = std::get_if<input::Tap>(&input)) {
    const Duration hold = tap->hold > 0s ? tap->hold : 60ms;
    Finger finger = Finger(tap->at, dialect).Down().Pause(hold).Up();
    if (tap->count == 2) finger.Pause(120ms).Down().Pause(hold).Up();
    return Together({finger});
  }
  if (const auto* swipe = std::get_if<input::Swipe>(&input)) {
    Finger finger =
        Finger(swipe->from, dialect).Down().Move(swipe->to, swipe->duration);
    if (!swipe->fling) finger.Pause(120ms);
    return Together({finger.Up()});
  }
  if (const auto* drag = std::get_if<input::Drag>(&input)) {
    return Together({Finger(drag->from, dialect)
                         .Down()
                         .Pause(700ms)
                         .Move(drag->to, drag->duration)
                         .Up()});
  }
  if (const auto* pinch = std::get_if<input::Pinch>(&input)) {
    // Both land at once: a late second finger can leave a phone deaf to touch.
    const auto finger = [&](int side) {
      const Point center = pinch->center;
      return Finger({center.x + side * pinch->from_radius, center.y}, dialect)
          .Down()
          .Move({center.x + side * pinch->to_radius, center.y}, 400ms)
          .Up();
    };
    return Together({finger(-1), finger(1)});
  }
  return std::nullopt;
}

}  // namespace uiwire::service
