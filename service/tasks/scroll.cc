// scroll_to.

#include "absl/strings/match.h"
#include "service/query/controls.h"
#include "service/query/target.h"
#include "service/screen/element.h"
#include "service/tasks/actions.h"
#include "service/tasks/validation.h"

namespace uiwire {
namespace {

struct ScrollOptions {
  Selector target;
  std::optional<Selector> container;
  v1::Direction direction = v1::DIRECTION_UNSPECIFIED;
  int max_swipes = 0;
};

// Judged by positions. One changed string is a clock; more are new rows.
bool HasMoved(const Screen& before, const Screen& after, const Rect& list) {
  if (before.size() != after.size()) return true;
  int changed_strings = 0;
  for (NodeId id = 0; id < before.size(); ++id) {
    const Rect& was = before[id].bounds;
    const Rect& now = after[id].bounds;
    if (!was.Overlaps(list) && !now.Overlaps(list)) continue;
    const bool reworded = LocatorText(before[id]) != LocatorText(after[id]);
    changed_strings += reworded;
    // New words may be wider than the old.
    if (was != now && !(reworded && was.top == now.top)) return true;
  }
  return changed_strings > 1;
}

v1::Direction Opposite(v1::Direction direction) {
  return direction == v1::DIRECTION_DOWN ? v1::DIRECTION_UP
                                         : v1::DIRECTION_LEFT;
}

v1::Direction NaturalDirection(const Node& list) {
  return absl::StrContains(list.class_name, "Horizontal") ||
                 absl::EndsWith(list.class_name, "ViewPager")
             ? v1::DIRECTION_RIGHT
             : v1::DIRECTION_DOWN;
}

// Bounds show only the visible part, so one that reaches the edge may be cut.
bool ReachesEdge(const Rect& r, const Rect& list, v1::Direction direction) {
  switch (direction) {
    case v1::DIRECTION_UP:
      return r.top <= list.top;
    case v1::DIRECTION_DOWN:
      return r.bottom >= list.bottom;
    case v1::DIRECTION_LEFT:
      return r.left <= list.left;
    default:
      return r.right >= list.right;
  }
}

class Scroller {
 public:
  Scroller(Actor& actor, const ScrollOptions& options)
      : actor_(actor), options_(options), direction_(options.direction) {}

  absl::StatusOr<std::string> Run() {
    RETURN_IF_ERROR(
        actor_.Until([&](const View& view) { return Survey(view); }).status());
    bool may_turn = options_.direction == v1::DIRECTION_UNSPECIFIED;
    while (!found_.ok()) {
      if (swipes_ == options_.max_swipes) {
        return GiveUp(absl::StrCat("after ", Plural(swipes_, "swipe")),
                      "Raise max_swipes, or check the direction.");
      }
      const View before = view_;
      RETURN_IF_ERROR(Swipe(0.25));
      if (found_.ok() || HasMoved(before.screen(), view_.screen(), list_))
        continue;
      if (!std::exchange(may_turn, false)) {
        return GiveUp("at the end of the list",
                      "Check the selector and the direction.");
      }
      direction_ = Opposite(direction_);
    }
    // Bring the rest of a row that has only just come in, such as its switch.
    const NodeId row = view_.scene->Get<Controls>().Control(*found_);
    if (swipes_ > 0 && swipes_ < options_.max_swipes &&
        ReachesEdge(view_.screen()[row].shown, list_, direction_)) {
      RETURN_IF_ERROR(Swipe(0.08));
      RETURN_IF_ERROR(found_.status());
    }
    actor_.NoteElement(view_, *found_);
    return absl::StrCat("scrolled to ", DescribeNode(view_.screen(), *found_),
                        " in ", Plural(swipes_, "swipe"));
  }

 private:
  // Passes once the target is in view, or there is a still list to scroll.
  absl::Status Survey(const View& view) {
    const View previous = std::exchange(view_, view);
    found_ = actor_.Choose(options_.target, view);
    const v1::Reason reason = ReasonOf(found_.status());
    if (reason == v1::REASON_AMBIGUOUS_LOCATOR ||
        reason == v1::REASON_TIMEOUT || reason == v1::REASON_CANCELLED) {
      return Hopeless(found_.status());
    }
    if (!found_.ok()) RETURN_IF_ERROR(FindList());
    if (view.capture->proves_still || (found_.ok() && swipes_ == 0) ||
        (previous.scene &&
         !HasMoved(previous.screen(), view.screen(), list_))) {
      return absl::OkStatus();
    }
    return FailedCheck("still", "the list was not seen still",
                       "Wait for it to settle.");
  }

  absl::Status FindList() {
    const Screen& screen = view_.screen();
    NodeId list = kNoNode;
    if (options_.container) {
      ASSIGN_OR_RETURN(list, actor_.Choose(*options_.container, view_));
    } else {
      for (NodeId id = 0; id < screen.size(); ++id) {
        // Among equals the inner one: a page's list, not the pager around it.
        if (screen[id].scrollable && screen[id].visible &&
            (list == kNoNode ||
             screen[id].shown.area() >= screen[list].shown.area())) {
          list = id;
        }
      }
    }
    if (list == kNoNode) {
      return Error(found_.status())
          .Prefix("nothing on the screen scrolls, and ");
    }
    list_ = screen[list].shown;
    if (direction_ == v1::DIRECTION_UNSPECIFIED)
      direction_ = NaturalDirection(screen[list]);
    return absl::OkStatus();
  }

  // Slow, and at most half the list, so that no row can slip past unseen.
  absl::Status Swipe(double reach) {
    const input::Swipe stroke = {
        Moved(list_.center(), list_, direction_, reach),
        Moved(list_.center(), list_, direction_, -reach), 500ms,
        /*fling=*/false};
    actor_.NotePoint(stroke.from);
    RETURN_IF_ERROR(actor_.Send(stroke));
    ++swipes_;
    view_ = {};
    return actor_.Confirm([&](const View& view) { return Survey(view); }, 5s)
        .status();
  }

  absl::Status GiveUp(const std::string& when, absl::string_view remedy) const {
    return Error(found_.status()).Prefix(when + ": ").Remedy(remedy);
  }

  Actor& actor_;
  const ScrollOptions& options_;
  v1::Direction direction_;
  View view_;
  absl::StatusOr<NodeId> found_;
  Rect list_;
  int swipes_ = 0;
};

}  // namespace

absl::StatusOr<Action> PlanScrollTo(const v1::ScrollToAction& scroll,
                                    const std::string& field) {
  ScrollOptions options = {.direction = scroll.direction()};
  ASSIGN_OR_RETURN(options.target,
                   Selector::Compile(scroll.target(), field + ".target"));
  if (scroll.has_container()) {
    ASSIGN_OR_RETURN(
        options.container,
        Selector::Compile(scroll.container(), field + ".container"));
  }
  ASSIGN_OR_RETURN(options.max_swipes,
                   CHECKED_NUMBER(field + ".", scroll, max_swipes, 30, 1, 100));
  return Action{
      [options](Actor& actor) { return Scroller(actor, options).Run(); }};
}

}  // namespace uiwire
