// Tap, swipe, drag and pinch.

#include <algorithm>

#include "service/base/validation.h"
#include "service/features/actions/action_kinds.h"
#include "service/screen/element.h"

namespace uiwire::service {
namespace {

constexpr Duration kLongestGesture = 10s;
constexpr Rect kAnyDisplay = {0, 0, 100'000, 100'000};

// Where a gesture starts or ends: an element, a point, or neither.
struct GestureEnd {
  std::optional<Selector> selector;
  std::optional<Position> point;

  bool given() const { return selector || point; }
};

// A place as it is on the screen now.
struct Location {
  Point point;
  Rect area;  // The element, or else the display. Empty if that is unknown.
  std::string name;
  Target target;  // Has no scene if the screen was not read.
};

std::string FormatPoint(Point p) {
  return absl::StrCat("(", p.x, ",", p.y, ")");
}

absl::StatusOr<Position> CheckPosition(const v1::Point& point,
                                       const std::string& field,
                                       absl::string_view problem) {
  const Position position = {{point.x(), point.y()}, point.percent()};
  if (position.percent && !Rect{0, 0, 101, 101}.Contains(position.value))
    return InvalidField(field, FormatPoint(position.value),
                        " is not two percentages from 0 to 100");
  if (!kAnyDisplay.Contains(position.value))
    return InvalidField(field, FormatPoint(position.value), " ", problem);
  return position;
}

template <typename Gesture>
absl::StatusOr<std::optional<Position>> CheckOffset(const Gesture& gesture,
                                                    const std::string& field) {
  if (!gesture.has_offset()) return std::nullopt;
  if (!gesture.has_target())
    return InvalidField(field + ".offset", "needs a target");
  ASSIGN_OR_RETURN(const Position offset,
                   CheckPosition(gesture.offset(), field + ".offset",
                                 "is inside no element"));
  return std::optional(offset);
}

// `prefix` is "action.tap." for `target` and `point`, or "action.drag.to_".
absl::StatusOr<GestureEnd> CheckGestureEnd(const std::string& prefix,
                                           const v1::Selector* target,
                                           const v1::Point* point) {
  GestureEnd place;
  if (target != nullptr && point != nullptr) {
    return InvalidField(prefix + "point", "give a target or a point, not both");
  }
  if (target != nullptr) {
    ASSIGN_OR_RETURN(place.selector,
                     Selector::Compile(*target, prefix + "target"));
  }
  if (point != nullptr) {
    ASSIGN_OR_RETURN(place.point, CheckPosition(*point, prefix + "point",
                                                "is on no screen"));
  }
  return place;
}

template <typename Gesture>
absl::StatusOr<GestureEnd> CheckStart(const Gesture& gesture,
                                      const std::string& field, bool required) {
  if (required && !gesture.has_target() && !gesture.has_point()) {
    return InvalidField(field + ".target", "give a target or a point");
  }
  return CheckGestureEnd(field + ".",
                         gesture.has_target() ? &gesture.target() : nullptr,
                         gesture.has_point() ? &gesture.point() : nullptr);
}

// For a point, or for the whole screen. It needs no capture, so it works on a
// game or a video that cannot be read.
absl::StatusOr<Location> LocateOnDisplay(ActionContext& context,
                                         std::optional<Position> position,
                                         bool needs_area) {
  ASSIGN_OR_RETURN(std::optional<Rect> display, context.Display());
  const bool is_percent = position && position->percent;
  std::optional<Point> point;
  if (position && !is_percent) point = position->value;
  if (point && display && !display->Contains(*point)) {
    return FailedCheck(
        "on_screen",
        absl::StrCat(FormatPoint(*point), " is off the screen, which is ",
                     FormatRect(*display)),
        "Give a point in screen pixels.");
  }
  if (point && !display) context.NoteUnverified("on_screen");
  if (!display && (needs_area || is_percent)) {
    ASSIGN_OR_RETURN(const View view, context.Until([](const View&) {
      return absl::OkStatus();
    }));
    display = view.screen().area();
  }
  const Rect area = display.value_or(Rect());
  if (is_percent) point = position->Within(area);
  return Location{point.value_or(area.center()), area,
                  point ? FormatPoint(*point) : "the screen"};
}

absl::StatusOr<Location> Locate(ActionContext& context, const GestureEnd& place,
                                bool needs_area,
                                const ActionContext::Needs& needs = {}) {
  if (!place.selector) return LocateOnDisplay(context, place.point, needs_area);
  ASSIGN_OR_RETURN(const Target target,
                   context.AwaitTarget(*place.selector, needs));
  return Location{target.point, target.node().shown, target.Describe(), target};
}

// The active window, which in split screen is only a part of the display. A
// screen that cannot be read, as a video's may not be, is swiped as a whole.
absl::StatusOr<Location> LocateWindow(ActionContext& context) {
  ASSIGN_OR_RETURN(const std::optional<Rect> display, context.Display());
  context.WantWindows();
  ASSIGN_OR_RETURN(const std::optional<View> view, context.TryCapture());
  for (NodeId id = 0; view && id < view->screen().size();
       id = view->screen()[id].end) {
    const Node& root = view->screen()[id];
    if (root.shown.empty() || !view->scene->windows()[root.window].active)
      continue;
    // Older dumps cut a full window short of the system bars.
    const bool is_full = display && root.shown.area() >= 0.85 * display->area();
    const Rect area = is_full ? *display : root.shown;
    return Location{area.center(), area, "the screen", {*view, id}};
  }
  if (!display) return LocateOnDisplay(context, std::nullopt, true);
  context.NoteUnverified("covered");
  return Location{display->center(), *display, "the screen"};
}

// The part of a location to use for a gesture that would start at `start`.
absl::StatusOr<Rect> ClearOfCovers(const Location& location, Point start) {
  const Target& target = location.target;
  if (!target.view.scene) return location.area;
  const absl::StatusOr<TouchPoint> touch =
      CheckTouchPoint(*target.view.scene, target.id, start, Touch::kSwipe);
  if (touch.ok() && !touch->maybe_covered) return location.area;
  const ClearArea clear = FindClearArea(*target.view.scene, target.id);
  if (!clear.area.empty()) return clear.area;
  RETURN_IF_ERROR(touch.status());
  return location.area;
}

// Where a stroke from `from` has a tenth of the display left.
Point NearEdge(Point from, const Rect& display, v1::Direction direction) {
  const Point edge = Moved(display.center(), display, direction, 0.4);
  const bool is_vertical =
      direction == v1::DIRECTION_UP || direction == v1::DIRECTION_DOWN;
  const Point end = is_vertical ? Point{from.x, edge.y} : Point{edge.x, from.y};
  // From beyond that line, the finger must still go the way asked.
  const Point least = Moved(from, display, direction, 0.05);
  return direction == v1::DIRECTION_UP || direction == v1::DIRECTION_LEFT
             ? Point{std::min(end.x, least.x), std::min(end.y, least.y)}
             : Point{std::max(end.x, least.x), std::max(end.y, least.y)};
}

}  // namespace

Point Moved(Point from, const Rect& area, v1::Direction direction,
            double fraction) {
  const int dx =
      (direction == v1::DIRECTION_RIGHT) - (direction == v1::DIRECTION_LEFT);
  const int dy =
      (direction == v1::DIRECTION_DOWN) - (direction == v1::DIRECTION_UP);
  const auto along = [&](int at, int sign, int low, int high) {
    const int moved = at + static_cast<int>(sign * fraction * (high - low));
    return std::clamp(moved, low, std::max(low, high - 1));
  };
  return {along(from.x, dx, area.left, area.right),
          along(from.y, dy, area.top, area.bottom)};
}

absl::StatusOr<Action> PlanTap(const v1::TapAction& tap,
                               const std::string& field) {
  ASSIGN_OR_RETURN(const GestureEnd place, CheckStart(tap, field, true));
  ASSIGN_OR_RETURN(const Duration hold,
                   CHECKED_DURATION(field + ".", tap, hold,
                                    {0s, kOverZero, kLongestGesture}));
  ASSIGN_OR_RETURN(const int count,
                   CHECKED_NUMBER(field + ".", tap, tap_count, 1, 1, 2));
  if (count == 2 && hold > 0s) {
    return InvalidField(field + ".hold", "does not go with a tap_count of 2");
  }
  ActionContext::Needs needs;
  ASSIGN_OR_RETURN(needs.offset, CheckOffset(tap, field));
  return Action{[=](ActionContext& context) -> absl::StatusOr<Outcome> {
    ASSIGN_OR_RETURN(const Location location,
                     Locate(context, place, false, needs));
    context.NotePoint(location.point);
    RETURN_IF_ERROR(context.Send(input::Tap{location.point, hold, count}));
    return Outcome{
        absl::StrCat(hold > 0s    ? "long-pressed "
                     : count == 2 ? "double-tapped "
                                  : "tapped ",
                     location.name,
                     place.point ? "" : " at " + FormatPoint(location.point)),
        Confirmation::Delivered()};
  }};
}

absl::StatusOr<Action> PlanSwipe(const v1::SwipeAction& swipe,
                                 const std::string& field) {
  ASSIGN_OR_RETURN(const GestureEnd start,
                   CheckStart(swipe, field, swipe.has_to_point()));
  ASSIGN_OR_RETURN(
      const GestureEnd end,
      CheckGestureEnd(field + ".to_", nullptr,
                      swipe.has_to_point() ? &swipe.to_point() : nullptr));
  const v1::Direction direction = swipe.direction();
  if (end.given() == (direction != v1::DIRECTION_UNSPECIFIED)) {
    return InvalidField(field + ".direction",
                        "give a direction or a to_point, and not both");
  }
  ASSIGN_OR_RETURN(const Duration duration,
                   CHECKED_DURATION(field + ".", swipe, duration,
                                    {300ms, kOverZero, kLongestGesture}));
  const bool to_edge = swipe.to_edge();
  if (to_edge && (!start.selector || end.given()))
    return InvalidField(field + ".to_edge", "needs a target and a direction");
  if (swipe.has_offset() && !to_edge)
    return InvalidField(field + ".offset", "needs to_edge");
  ActionContext::Needs needs = {.touch = Touch::kSwipe};
  ASSIGN_OR_RETURN(needs.offset, CheckOffset(swipe, field));
  return Action{[=](ActionContext& context) -> absl::StatusOr<Outcome> {
    // Staying clear of the edges keeps Android's own edge gestures out of it.
    constexpr double kReach = 0.3;
    Location goal;
    if (end.given() || to_edge) {
      ASSIGN_OR_RETURN(goal, Locate(context, end, to_edge));
    }
    ASSIGN_OR_RETURN(const Location location,
                     start.given() ? Locate(context, start, !end.given(), needs)
                                   : LocateWindow(context));
    input::Swipe stroke = {location.point, goal.point, duration};
    if (to_edge) {
      stroke.to = NearEdge(stroke.from, goal.area, direction);
    } else if (!end.given()) {
      const auto start_in = [&](const Rect& area) {
        return start.point ? location.point
                           : Moved(area.center(), area, direction, -kReach);
      };
      ASSIGN_OR_RETURN(const Rect area,
                       ClearOfCovers(location, start_in(location.area)));
      stroke.from = start_in(area);
      stroke.to = Moved(stroke.from, area, direction, 2 * kReach);
    }
    context.NotePoint(stroke.from);
    RETURN_IF_ERROR(context.Send(stroke));
    return Outcome{
        absl::StrCat("swiped ", start.point ? "" : "on " + location.name + " ",
                     "from ", FormatPoint(stroke.from), " to ",
                     FormatPoint(stroke.to)),
        Confirmation::Delivered()};
  }};
}

absl::StatusOr<Action> PlanDrag(const v1::DragAction& drag,
                                const std::string& field) {
  ASSIGN_OR_RETURN(const GestureEnd start, CheckStart(drag, field, true));
  ASSIGN_OR_RETURN(
      const GestureEnd end,
      CheckGestureEnd(field + ".to_",
                      drag.has_to_target() ? &drag.to_target() : nullptr,
                      drag.has_to_point() ? &drag.to_point() : nullptr));
  if (!end.given()) {
    return InvalidField(field + ".to_target", "give a to_target or a to_point");
  }
  ASSIGN_OR_RETURN(const Duration duration,
                   CHECKED_DURATION(field + ".", drag, duration,
                                    {1s, kOverZero, kLongestGesture}));
  return Action{[=](ActionContext& context) -> absl::StatusOr<Outcome> {
    Location to;
    ActionContext::Needs needs;
    if (start.selector && end.selector) {
      // Both ends come from one capture.
      needs.refine = [&](const View& view,
                         NodeId id) -> absl::StatusOr<NodeId> {
        ASSIGN_OR_RETURN(const NodeId drop,
                         context.Choose(*end.selector, view));
        to = {view.screen()[drop].shown.center(),
              {},
              DescribeNode(view.screen(), drop)};
        return id;
      };
    } else {
      ASSIGN_OR_RETURN(to,
                       Locate(context, end, false,
                              {.touches = [](const Node&) { return false; }}));
    }
    ASSIGN_OR_RETURN(const Location from, Locate(context, start, false, needs));
    context.NotePoint(from.point);
    RETURN_IF_ERROR(context.Send(input::Drag{from.point, to.point, duration}));
    return Outcome{absl::StrCat("dragged ", from.name, " to ", to.name),
                   Confirmation::Delivered()};
  }};
}

absl::StatusOr<Action> PlanPinch(const v1::PinchAction& pinch,
                                 const std::string& field) {
  ASSIGN_OR_RETURN(const GestureEnd place, CheckStart(pinch, field, false));
  const double scale = pinch.scale();
  if (!(scale >= 0.1 && scale <= 10) || scale == 1) {
    return InvalidField(field + ".scale",
                        "must be from 0.1 to 10 and not 1, and is ", scale);
  }
  return Action{
      [=](ActionContext& context) -> absl::StatusOr<Outcome> {
        ASSIGN_OR_RETURN(
            const Location location,
            Locate(context, place, true, {.touch = Touch::kSwipe}));
        ASSIGN_OR_RETURN(const Rect area,
                         ClearOfCovers(location, location.area.center()));
        const Point center = place.point ? location.point : area.center();
        const int wide =
            0.8 * std::min(center.x - area.left, area.right - center.x);
        const int narrow = std::max<int>(1, wide * std::min(scale, 1 / scale));
        context.NotePoint(center);
        RETURN_IF_ERROR(context.Send(scale > 1
                                         ? input::Pinch{center, narrow, wide}
                                         : input::Pinch{center, wide, narrow}));
        return Outcome{absl::StrCat("pinched ", location.name, " by ", scale),
                       Confirmation::Delivered()};
      },
      CanSend(input::Pinch())};
}

}  // namespace uiwire::service
