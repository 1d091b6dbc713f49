// set_checked and set_value, which set a control's state and read it back.

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "service/features/actions/action_kinds.h"
#include "service/query/layout/controls.h"
#include "service/query/layout/labels.h"
#include "service/query/layout/rows.h"
#include "service/query/refs.h"
#include "service/screen/element.h"

namespace uiwire::service {
namespace {

absl::StatusOr<NodeId> ToggleOf(const View& view, NodeId id, bool wanted) {
  const Controls& controls = view.scene->Get<Controls>();
  const NodeId toggle = controls.Toggle(id);
  if (toggle == kNoNode) {
    return Permanent(FailedCheck(
        "checkable",
        DescribeNode(view.screen(), id) +
            " has no checked state; nothing was touched",
        "Name the checkbox or switch itself, or a label in its row."));
  }
  if (!wanted && view.screen()[toggle].checked &&
      controls.Roles(toggle).Has(Role::kRadio)) {
    return Permanent(FailedCheck(
        "checkable", "a tap cannot uncheck a radio button; nothing was touched",
        "Check another button of its group."));
  }
  return toggle;
}

// The node, the wheel that holds it, or the one slider or wheel in or beside
// it.
absl::StatusOr<NodeId> AdjustableOf(const View& view, NodeId id) {
  const Screen& screen = view.screen();
  const auto is_adjustable = [&](NodeId node) {
    return IsPickerWheel(screen[node]) ||
           RolesOf(screen, node).Has(Role::kSlider);
  };
  if (is_adjustable(id)) return id;
  if (screen[id].parent != kNoNode && IsPickerWheel(screen[screen[id].parent]))
    return screen[id].parent;
  std::vector<NodeId> found;
  for (NodeId other = 0; other < screen.size(); ++other) {
    if (screen[other].visible && is_adjustable(other) &&
        (screen.IsInside(other, id) ||
         view.scene->Get<Rows>().NearestWords(other) == id))
      found.push_back(other);
  }
  if (found.size() == 1) return found[0];
  return Permanent(
      FailedCheck("adjustable",
                  DescribeNode(screen, id) +
                      " is not a slider or a picker wheel; nothing was touched",
                  "Name the control itself; `role=slider` finds the sliders."));
}

input::Value ValueFor(const Target& control, std::string text) {
  const Screen& screen = control.view.screen();
  input::Value value = {.text = std::move(text),
                        .bounds = control.node().bounds};
  for (NodeId id = control.id; id != kNoNode; id = screen[id].parent) {
    int position = 1;
    for (NodeId sibling = screen[id].parent + 1; sibling != id;
         sibling = screen[sibling].end)
      ++position;
    value.path.insert(value.path.begin(), position);
  }
  return value;
}

std::optional<double> NumberOf(absl::string_view text) {
  double number = 0;
  const std::string digits =
      absl::StrReplaceAll(Normalize(text), {{"%", ""}, {",", "."}});
  if (!absl::SimpleAtod(digits, &number) || !std::isfinite(number))
    return std::nullopt;
  return number;
}

absl::Status ShowsOtherValue(const Target& control, absl::string_view shown) {
  return Disagrees("value", control, "shows " + Quoted(shown));
}

// Unset if the control did not have to be changed.
using ValueChange = absl::StatusOr<std::optional<Confirmation>>;

ValueChange SetSlider(ActionContext& context, const Target& slider,
                      const std::string& text) {
  std::optional<double> wanted = NumberOf(text);
  if (!wanted) {
    return FailedCheck(
        "adjustable",
        absl::StrCat(Quoted(text), " is not a number; nothing was touched"),
        "Give a number in the units that the slider reports.");
  }
  // iOS takes a fraction, shows a percentage, and gets only near it.
  const bool is_ios = IsIos(slider.node());
  const bool shows_percent = absl::StrContains(slider.node().text, '%');
  const double sent = is_ios && (*wanted > 1 || absl::StrContains(text, '%') ||
                                 (shows_percent && *wanted == 1))
                          ? *wanted / 100
                          : *wanted;
  if (is_ios && (sent < 0 || sent > 1)) {
    return FailedCheck(
        "adjustable", "an iOS slider goes from 0% to 100%; nothing was touched",
        "Give a percentage.");
  }
  if (is_ios && shows_percent) wanted = 100 * sent;
  const auto is_set = [&](const Node& node, double slack) {
    const std::optional<double> shown = NumberOf(node.text);
    return shown &&
           std::abs(*shown - *wanted) <= slack + 1e-5 * std::abs(*wanted);
  };
  if (is_set(slider.node(), 0)) return std::nullopt;
  RETURN_IF_ERROR(context.Send(ValueFor(slider, absl::StrCat(sent))));
  if (!NumberOf(slider.node().text)) return Confirmation::Unverified("value");
  return context.ReadBack(
      slider, "value", [&](const Screen& screen, NodeId id) {
        return is_set(screen[id], !is_ios         ? 0
                                  : shows_percent ? 2
                                                  : 0.02)
                   ? absl::OkStatus()
                   : ShowsOtherValue(slider, screen[id].text);
      });
}

// iOS may read an entry out with more words, as in "10 minutes".
bool IsEntry(absl::string_view shown, const std::string& wanted) {
  const std::string entry = Fold(shown);
  const std::string words = Fold(wanted);
  if (const auto number = NumberOf(words); number && NumberOf(entry))
    return number == NumberOf(entry);
  return entry == words || absl::StartsWith(entry, words + ",") ||
         (NumberOf(words) && absl::StartsWith(entry, words + " "));
}

// A number, or a month in English. To go by it never passes the end, where the
// next wheel would move too.
std::optional<double> RankOf(const std::string& entry) {
  absl::Time month;
  if (!absl::ParseTime("%b", entry, &month, nullptr)) return NumberOf(entry);
  return absl::ToUnixSeconds(month);
}

// What the wheels beside it show.
std::string OtherWheels(const Target& wheel) {
  const Screen& screen = wheel.view.screen();
  std::string entries;
  for (NodeId id = 0; id < screen.size(); ++id) {
    if (id != wheel.id && IsPickerWheel(screen[id]))
      absl::StrAppend(&entries, entries.empty() ? "" : ", ",
                      Quoted(WheelEntry(screen, id)));
  }
  return entries;
}

// Android has no action that sets a wheel, so this taps one neighbour after
// another.
absl::Status StepWheel(ActionContext& context, Target& wheel,
                       const std::string& wanted) {
  const auto entry = [&] {
    return std::string(WheelEntry(wheel.view.screen(), wheel.id));
  };
  bool forwards = !RankOf(wanted) || RankOf(wanted) > RankOf(entry());
  bool may_turn = true;
  for (std::set<std::string> seen; !IsEntry(entry(), wanted);) {
    const Screen& screen = wheel.view.screen();
    const NodeId neighbour = forwards ? wheel.node().end - 1 : wheel.id + 1;
    const bool is_at_end = neighbour <= wheel.id ||
                           neighbour >= wheel.node().end ||
                           !RolesOf(screen, neighbour).Has(Role::kButton);
    if (is_at_end && std::exchange(may_turn, false)) {
      forwards = !forwards;
      seen.clear();
      continue;
    }
    const std::string before = entry();
    if (is_at_end || !seen.insert(before).second)
      return Disagrees(
          "value", wheel,
          absl::StrCat("has no such entry, and now shows ", Quoted(before)));
    RETURN_IF_ERROR(context.Send(input::Tap{screen[neighbour].shown.center()}));
    NodeId id = kNoNode;
    ASSIGN_OR_RETURN(const View view, context.Confirm([&](const View& now) {
      id = FindAgain(*wheel.view.scene, wheel.id, *now.scene);
      return id != kNoNode && WheelEntry(now.screen(), id) != before
                 ? absl::OkStatus()
                 : ShowsOtherValue(wheel, before);
    }));
    wheel = {view, id};
  }
  return absl::OkStatus();
}

// Sets `also` if another wheel moved, as the year does after December.
ValueChange SetWheel(ActionContext& context, const Target& wheel,
                     const std::string& wanted, std::string& also) {
  if (IsEntry(WheelEntry(wheel.view.screen(), wheel.id), wanted))
    return std::nullopt;
  if (!IsIos(wheel.node())) {
    Target after = wheel;
    RETURN_IF_ERROR(StepWheel(context, after, wanted));
    if (OtherWheels(after) != OtherWheels(wheel))
      also = absl::StrCat(", and another wheel moved: from ",
                          OtherWheels(wheel), " to ", OtherWheels(after));
    return Confirmation::ConfirmedIf(also.empty(), "other_wheels");
  }
  RETURN_IF_ERROR(context.Send(ValueFor(wheel, wanted)));
  return context.ReadBack(wheel, "value", [&](const Screen& screen, NodeId id) {
    return IsEntry(screen[id].text, wanted)
               ? absl::OkStatus()
               : ShowsOtherValue(wheel, screen[id].text);
  });
}

std::string NameOf(const Target& control) {
  const std::string label = LabelOf(*control.view.scene, control.id);
  return label.empty() ? control.Describe() : Quoted(label);
}

}  // namespace

absl::StatusOr<Action> PlanSetValue(const v1::SetValueAction& set,
                                    const std::string& field) {
  ASSIGN_OR_RETURN(const Selector selector,
                   Selector::Compile(set.target(), field + ".target"));
  if (set.value().empty() || set.value().size() > Selector::kMaxStringBytes)
    return InvalidField(field + ".value", "is required, and at most 4 KiB");
  return Action{[selector, value = set.value()](
                    ActionContext& context) -> absl::StatusOr<Outcome> {
    ASSIGN_OR_RETURN(const Target control,
                     context.AwaitTarget(selector, {.refine = AdjustableOf,
                                                    .touch = Touch::kSwipe}));
    std::string also;
    ASSIGN_OR_RETURN(const std::optional<Confirmation> changed,
                     IsPickerWheel(control.node())
                         ? SetWheel(context, control, value, also)
                         : SetSlider(context, control, value));
    return Outcome{
        changed
            ? absl::StrCat("set ", NameOf(control), " to ", Quoted(value), also)
            : absl::StrCat(NameOf(control), " was already ", Quoted(value)),
        changed.value_or(Confirmation::Confirmed())};
  }};
}

absl::StatusOr<Action> PlanSetChecked(const v1::SetCheckedAction& set,
                                      const std::string& field) {
  ASSIGN_OR_RETURN(const Selector selector,
                   Selector::Compile(set.target(), field + ".target"));
  if (!set.has_checked())
    return InvalidField(field + ".checked", "is required");
  return Action{[selector, wanted = set.checked()](
                    ActionContext& context) -> absl::StatusOr<Outcome> {
    const std::string state = wanted ? "checked" : "unchecked";
    ASSIGN_OR_RETURN(
        const Target toggle,
        context.AwaitTarget(
            selector,
            {.refine = [&](const View& view,
                           NodeId id) { return ToggleOf(view, id, wanted); },
             .touches =
                 [&](const Node& node) { return node.checked != wanted; }}));
    const std::string name = NameOf(toggle);
    if (toggle.node().checked == wanted)
      return Outcome{absl::StrCat(name, " was already ", state),
                     Confirmation::Confirmed()};
    context.NotePoint(toggle.point);
    RETURN_IF_ERROR(context.Send(input::Tap{toggle.point}));
    ASSIGN_OR_RETURN(
        const Confirmation read_back,
        context.ReadBack(
            toggle, "checked", [&](const Screen& screen, NodeId id) {
              return screen[id].checked == wanted
                         ? absl::OkStatus()
                         : Disagrees("checked", toggle,
                                     "was tapped once and is not " + state);
            }));
    return Outcome{absl::StrCat(state, " ", name), read_back};
  }};
}

}  // namespace uiwire::service
