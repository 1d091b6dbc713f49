#include "service/drivers/w3c_actions.h"

namespace uiwire {
namespace {

class Finger {
 public:
  explicit Finger(Point start) { Move(start, 0ms); }

  Finger& Down() { return Add({{"type", "pointerDown"}, {"button", 0}}); }
  Finger& Up() { return Add({{"type", "pointerUp"}, {"button", 0}}); }
  Finger& Pause(Duration time) {
    return Add({{"type", "pause"}, {"duration", ToMillis(time)}});
  }
  Finger& Move(Point to, Duration time) {
    return Add({{"type", "pointerMove"},
                {"duration", ToMillis(time)},
                {"x", to.x},
                {"y", to.y}});
  }

  const Json& steps() const { return steps_; }

 private:
  Finger& Add(Json step) {
    steps_.push_back(std::move(step));
    return *this;
  }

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

std::optional<Json> W3cActions(const Input& input) {
  if (const auto* tap = std::get_if<input::Tap>(&input)) {
    const Duration hold = tap->hold > 0s ? tap->hold : 60ms;
    Finger finger = Finger(tap->at).Down().Pause(hold).Up();
    if (tap->count == 2) finger.Pause(120ms).Down().Pause(hold).Up();
    return Together({finger});
  }
  if (const auto* swipe = std::get_if<input::Swipe>(&input)) {
    Finger finger = Finger(swipe->from).Down().Move(swipe->to, swipe->duration);
    if (!swipe->fling) finger.Pause(120ms);
    return Together({finger.Up()});
  }
  if (const auto* drag = std::get_if<input::Drag>(&input)) {
    return Together({Finger(drag->from)
                         .Down()
                         .Pause(700ms)
                         .Move(drag->to, drag->duration)
                         .Up()});
  }
  if (const auto* pinch = std::get_if<input::Pinch>(&input)) {
    // Both land at once: a late second finger can leave a phone deaf to touch.
    const auto finger = [&](int side) {
      const Point center = pinch->center;
      return Finger({center.x + side * pinch->from_radius, center.y})
          .Down()
          .Move({center.x + side * pinch->to_radius, center.y}, 400ms)
          .Up();
    };
    return Together({finger(-1), finger(1)});
  }
  return std::nullopt;
}

}  // namespace uiwire
