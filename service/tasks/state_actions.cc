// Actions that set a control's state and read it back: text, and checked.

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "service/query/controls.h"
#include "service/query/refs.h"
#include "service/query/target.h"
#include "service/screen/element.h"
#include "service/tasks/actions.h"

namespace uiwire {
namespace {

absl::Status NotConfirmed(absl::string_view check, const Target& target,
                          absl::string_view problem) {
  return Error(v1::REASON_NOT_CONFIRMED, target.Describe(), " ", problem)
      .Detail("check", check);
}

// Waits until `agrees` accepts the target's new state. If the input took the
// target off the screen, as a last digit may, `check` is noted as unverified.
absl::Status ReadBack(Actor& actor, const Target& target,
                      const std::string& check,
                      const std::function<absl::Status(const Node&)>& agrees) {
  bool gone = false;
  absl::Status outcome =
      actor
          .Confirm([&](const View& view) {
            const NodeId id =
                FindAgain(*target.view.scene, target.id, *view.scene);
            gone = id == kNoNode;
            return gone ? NotConfirmed(check, target, "is gone")
                        : agrees(view.screen()[id]);
          })
          .status();
  if (!gone || ReasonOf(outcome) != v1::REASON_NOT_CONFIRMED) return outcome;
  actor.NoteUnverified(check);
  return absl::OkStatus();
}

absl::StatusOr<NodeId> FieldOf(const View& view, NodeId id) {
  const Screen& screen = view.screen();
  const Controls& controls = view.scene->Get<Controls>();
  if (const NodeId field = controls.WithRole(id, Role::kInput);
      field != kNoNode) {
    return field;
  }
  // Material's TextInputLayout has the id, and wraps the field closely.
  std::vector<NodeId> inside;
  for (NodeId child = id + 1; child < screen[id].end; ++child) {
    if (controls.Roles(child).Has(Role::kInput)) inside.push_back(child);
  }
  if (inside.size() == 1 &&
      2 * screen[inside[0]].bounds.area() >= screen[id].bounds.area()) {
    return inside[0];
  }
  return Hopeless(FailedCheck(
      "editable",
      DescribeNode(screen, id) + " is not a text field; nothing was touched",
      "Name the field itself; `role=input` finds them all."));
}

// Taps the field unless it has focus. Returns it as it is once focused.
absl::StatusOr<Target> Focus(Actor& actor, const Target& field) {
  if (field.node().focused) return field;
  actor.NotePoint(field.point);
  RETURN_IF_ERROR(actor.Send(input::Tap{field.point}));
  NodeId id = kNoNode;
  ASSIGN_OR_RETURN(const View view, actor.Confirm([&](const View& after) {
    id = FindAgain(*field.view.scene, field.id, *after.scene);
    if (id != kNoNode && after.screen()[id].focused) return absl::OkStatus();
    return NotConfirmed("focused", field,
                        "did not take focus; nothing was typed");
  }));
  return Target{view, id};
}

input::Text Into(const Node& field, input::Text text) {
  text.password = field.password;
  text.existing = std::string(FieldValue(field));
  text.existing_length =
      field.password ? field.password_length : CountCharacters(text.existing);
  return text;
}

absl::Status ReadTextBack(Actor& actor, const Target& field,
                          const input::Text& sent) {
  const std::string expected =
      sent.replace ? sent.text : sent.existing + sent.text;
  // A plain dump shows an empty field's hint as its text, with no mark.
  const bool may_be_hint = !field.node().hint_known;
  return ReadBack(actor, field, "text", [&](const Node& node) {
    const absl::string_view value = FieldValue(node);
    if (value == expected || node.text == expected ||
        (may_be_hint && value == sent.text)) {
      return absl::OkStatus();
    }
    const bool is_leftover =
        value != sent.existing && absl::StrContains(sent.existing, value);
    if (may_be_hint && expected.empty() && !is_leftover) {
      actor.NoteUnverified("text");
      return absl::OkStatus();
    }
    return NotConfirmed(
        "text", field,
        absl::StrCat(
            "holds other text: ", Plural(CountCharacters(value), "character"),
            ", where ", CountCharacters(expected), " were expected"));
  });
}

absl::StatusOr<NodeId> ToggleOf(const View& view, NodeId id, bool wanted) {
  const Controls& controls = view.scene->Get<Controls>();
  const NodeId toggle = controls.Toggle(id);
  if (toggle == kNoNode) {
    return Hopeless(FailedCheck(
        "checkable",
        DescribeNode(view.screen(), id) +
            " has no checked state; nothing was touched",
        "Name the checkbox or switch itself, or a label in its row."));
  }
  if (!wanted && view.screen()[toggle].checked &&
      controls.Roles(toggle).Has(Role::kRadio)) {
    return Hopeless(FailedCheck(
        "checkable", "a tap cannot uncheck a radio button; nothing was touched",
        "Check another button of its group."));
  }
  return toggle;
}

}  // namespace

absl::StatusOr<Action> PlanText(const v1::Selector& target,
                                const std::string& text, bool replace,
                                const std::string& field) {
  ASSIGN_OR_RETURN(const Selector selector,
                   Selector::Compile(target, field + ".target"));
  if (text.size() > Selector::kMaxStringBytes) {
    return InvalidField(field + ".text", "is ", text.size(),
                        " bytes, over the limit of 4 KiB");
  }
  if (absl::StrContains(text, '\0'))
    return InvalidField(field + ".text", "holds NUL");
  const input::Text typed = {.text = text, .replace = replace};
  return Action{[=](Actor& actor) -> absl::StatusOr<std::string> {
                  ASSIGN_OR_RETURN(
                      const Target found,
                      actor.AwaitTarget(selector, {.refine = FieldOf}));
                  // Only for text that may be refused: asking lets others'
                  // captures in.
                  if (found.node().password &&
                      !std::ranges::all_of(text, absl::ascii_isprint)) {
                    RETURN_IF_ERROR(actor.Require(Into(found.node(), typed)));
                  }
                  ASSIGN_OR_RETURN(const Target focused, Focus(actor, found));
                  const Node& node = focused.node();
                  const input::Text sent = Into(node, typed);
                  RETURN_IF_ERROR(actor.Send(sent));
                  if (node.password) {
                    actor.NoteUnverified("text");
                  } else {
                    RETURN_IF_ERROR(ReadTextBack(actor, focused, sent));
                  }
                  return absl::StrCat(!replace       ? "typed into "
                                      : text.empty() ? "cleared "
                                                     : "filled ",
                                      found.Describe());
                },
                typed};
}

absl::StatusOr<Action> PlanSetChecked(const v1::SetCheckedAction& set,
                                      const std::string& field) {
  ASSIGN_OR_RETURN(const Selector selector,
                   Selector::Compile(set.target(), field + ".target"));
  if (!set.has_checked())
    return InvalidField(field + ".checked", "is required");
  return Action{[selector, wanted = set.checked()](
                    Actor& actor) -> absl::StatusOr<std::string> {
    const std::string state = wanted ? "checked" : "unchecked";
    ASSIGN_OR_RETURN(
        const Target toggle,
        actor.AwaitTarget(
            selector,
            {.refine = [&](const View& view,
                           NodeId id) { return ToggleOf(view, id, wanted); },
             .touches =
                 [&](const Node& node) { return node.checked != wanted; }}));
    const std::string label =
        toggle.view.scene->Get<Controls>().Label(toggle.id);
    const std::string name = label.empty() ? toggle.Describe() : Quoted(label);
    if (toggle.node().checked == wanted)
      return absl::StrCat(name, " was already ", state);
    actor.NotePoint(toggle.point);
    RETURN_IF_ERROR(actor.Send(input::Tap{toggle.point}));
    RETURN_IF_ERROR(ReadBack(actor, toggle, "checked", [&](const Node& node) {
      return node.checked == wanted
                 ? absl::OkStatus()
                 : NotConfirmed("checked", toggle,
                                "was tapped once and is not " + state);
    }));
    return absl::StrCat(state, " ", name);
  }};
}

}  // namespace uiwire
