// type, fill and clear_text.

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "service/features/actions/action_kinds.h"
#include "service/query/field_text.h"
#include "service/query/layout/controls.h"
#include "service/query/refs.h"
#include "service/screen/element.h"

namespace uiwire::service {
namespace {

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
  return Permanent(FailedCheck(
      "editable",
      DescribeNode(screen, id) + " is not a text field; nothing was touched",
      "Name the field itself; `role=input` finds them all."));
}

// Taps the field unless it has focus. Returns it as it is once focused.
absl::StatusOr<Target> Focus(ActionContext& context, Target field) {
  if (field.node().focused) return field;
  context.NotePoint(field.point);
  RETURN_IF_ERROR(context.Send(input::Tap{field.point}));
  field.reread = context.Reread(
      field, [](const Screen& alone) { return alone[0].focused; });
  if (field.reread) return field;
  // The driver knows a field by its id and place, and the screen may have
  // panned.
  const Screen& before = field.view.screen();
  const NodeId other = FocusedField(before);
  if ((other == kNoNode ||
       before[other].resource_id != field.node().resource_id) &&
      context.HasFocus(field))
    return field;
  NodeId id = kNoNode;
  ASSIGN_OR_RETURN(const View view, context.Confirm([&](const View& after) {
    id = FindAgain(*field.view.scene, field.id, *after.scene);
    if (id != kNoNode && after.screen()[id].focused) return absl::OkStatus();
    return Disagrees("focused", field, "did not take focus; nothing was typed");
  }));
  return Target{view, id};
}

input::Text Into(const Node& field, input::Text text) {
  text.password = field.password;
  text.is_in_page = field.paint_order > 0;
  text.existing = std::string(FieldValue(field));
  text.existing_length =
      field.password ? field.password_length : CountCharacters(text.existing);
  text.existing_is_unsure = !field.hint_known && !text.existing.empty();
  return text;
}

bool HoldsText(const Node& field, const input::Text& sent) {
  const absl::string_view value = FieldValue(field);
  if (field.text == (sent.replace ? sent.text : sent.existing + sent.text))
    return true;
  if (sent.replace) return HoldsOnly(value, sent.text, sent.existing);
  return HoldsAppended(value, sent.text, sent.existing) ||
         (sent.existing_is_unsure && HoldsOnly(value, sent.text, ""));
}

absl::Status HoldsOtherText(const Target& field, const Node& now,
                            const input::Text& sent) {
  return Disagrees(
      "text", field,
      absl::StrCat("holds other text: ",
                   Plural(CountCharacters(FieldValue(now)), "character"),
                   ", where ",
                   CountCharacters(sent.text) +
                       (sent.replace ? 0 : sent.existing_length),
                   " were expected"));
}

absl::StatusOr<Confirmation> ReadTextBack(ActionContext& context,
                                          const Target& field,
                                          const input::Text& sent) {
  if (sent.password) return Confirmation::Unverified("text");
  // Flutter shows the text that it was given, and a frame later what it made of
  // it.
  RETURN_IF_ERROR(context.LookAhead(field));
  RETURN_IF_ERROR(context.AwaitFirstFrames());
  bool is_sure = true;
  const auto agrees = [&](const Screen& screen, NodeId id) {
    const Node& node = screen[id];
    const absl::string_view value = FieldValue(node);
    const bool is_unchanged = !value.empty() && value == sent.existing;
    if (HoldsText(node, sent)) {
      // Formatting may hide that nothing happened.
      is_sure = !is_unchanged || !sent.text.empty();
      return absl::OkStatus();
    }
    // An emptied field may show a hint that nothing marks as one.
    const bool is_leftover =
        !is_unchanged && absl::StrContains(sent.existing, value);
    if (!node.hint_known && sent.text.empty() && !is_leftover) {
      is_sure = false;
      return absl::OkStatus();
    }
    return HoldsOtherText(field, node, sent);
  };
  ASSIGN_OR_RETURN(const Confirmation read,
                   context.ReadBack(field, "text", agrees));
  return read.And(Confirmation::ConfirmedIf(is_sure, "text"));
}

absl::StatusOr<Outcome> TypeInto(ActionContext& context,
                                 const Selector& selector,
                                 const input::Text& typed) {
  ASSIGN_OR_RETURN(
      const Target found,
      context.AwaitTarget(
          selector,
          {.refine = FieldOf, .is_ready = [](const Screen& screen, NodeId id) {
             return screen[id].focused && screen[id].enabled;
           }}));
  // Only for text that may be refused: asking lets others' captures in.
  if (found.node().password &&
      !std::ranges::all_of(typed.text, absl::ascii_isprint)) {
    RETURN_IF_ERROR(context.Require(Into(found.node(), typed)));
  }
  ASSIGN_OR_RETURN(const Target focused, Focus(context, found));
  const input::Text sent = Into(focused.node(), typed);
  RETURN_IF_ERROR(context.Send(sent, &focused));
  ASSIGN_OR_RETURN(const Confirmation read_back,
                   ReadTextBack(context, focused, sent));
  return Outcome{absl::StrCat(!typed.replace       ? "typed into "
                              : typed.text.empty() ? "cleared "
                                                   : "filled ",
                              found.Describe()),
                 read_back};
}

// Whether the fields from `first` on hold `typed` between them, as the boxes of
// a code do when each key moves the focus on.
bool IsSpreadOverFields(const Screen& screen, NodeId first,
                        const std::string& typed) {
  std::string joined;
  int fields = 0;
  for (NodeId id = first; id < screen.size() && joined.size() < typed.size();
       ++id) {
    if (!RolesOf(screen, id).Has(Role::kInput)) continue;
    absl::StrAppend(&joined, FieldValue(screen[id]));
    ++fields;
  }
  return fields > 1 && HoldsOnly(joined, typed, "");
}

// The screen once `tapped` has focus, or has had its time to take it.
absl::StatusOr<std::optional<View>> ViewWithFocus(
    ActionContext& context, const std::optional<Selector>& tapped) {
  const auto has_focus = [&](const View& view) -> absl::Status {
    const NodeId focused = FocusedField(view.screen());
    const absl::StatusOr<NodeId> id = context.Choose(*tapped, view);
    // A search bar often opens another screen, with a field of its own.
    if (focused != kNoNode && (!id.ok() || *id == focused))
      return absl::OkStatus();
    return Error(v1::REASON_NOT_ACTIONABLE, "the field has not taken focus");
  };
  ASSIGN_OR_RETURN(std::optional<View> view, context.TryCapture());
  if (!tapped || !view || has_focus(*view).ok()) return view;
  if (absl::StatusOr<View> later = context.Confirm(has_focus); later.ok())
    return std::optional(*std::move(later));
  return context.TryCapture();
}

// What the screen's fields hold. Empty if it has none.
std::string FieldsOf(const Screen& screen) {
  std::string fields;
  for (NodeId id = 0; id < screen.size(); ++id) {
    if (screen[id].visible && RolesOf(screen, id).Has(Role::kInput))
      absl::StrAppend(&fields, screen[id].text, "\n",
                      screen[id].password_length, "\n");
  }
  return fields;
}

// For keys that were sent while no field had focus.
absl::Status CheckSomethingTookThem(ActionContext& context,
                                    const Screen& before) {
  const std::string fields = FieldsOf(before);
  if (fields.empty()) return absl::OkStatus();
  return context
      .Confirm([&](const View& view) -> absl::Status {
        if (FieldsOf(view.screen()) != fields) return absl::OkStatus();
        return NotConfirmed("text",
                            "the keys were sent, but no field had focus, and "
                            "none changed")
            .Remedy("Tap the field first.");
      })
      .status();
}

absl::StatusOr<Outcome> TypeKeys(ActionContext& context,
                                 const input::Text& typed,
                                 const std::optional<Selector>& tapped) {
  ASSIGN_OR_RETURN(const std::optional<View> view,
                   ViewWithFocus(context, tapped));
  const Target field = {view.value_or(View()),
                        view ? FocusedField(view->screen()) : kNoNode};
  const input::Text sent =
      field.id == kNoNode ? typed : Into(field.node(), typed);
  // With no field to see, it may be a password.
  field.id == kNoNode ? context.RememberSecret(sent.text)
                      : context.NoteElement(field.view, field.id);
  RETURN_IF_ERROR(context.Send(sent));
  if (view && field.id == kNoNode)
    RETURN_IF_ERROR(CheckSomethingTookThem(context, view->screen()));
  if (field.id == kNoNode || sent.password) {
    return Outcome{field.id == kNoNode ? "typed the keys"
                                       : "typed into " + field.Describe(),
                   Confirmation::Unverified("text")};
  }
  ASSIGN_OR_RETURN(
      const Confirmation read_back,
      context.ReadBack(field, "text", [&](const Screen& screen, NodeId id) {
        // The cursor may have been anywhere in the old text.
        const absl::string_view value = FieldValue(screen[id]);
        const bool is_inserted =
            value.size() == sent.existing.size() + sent.text.size() &&
            absl::StrContains(value, sent.text);
        return is_inserted || HoldsText(screen[id], sent) ||
                       IsSpreadOverFields(screen, id, sent.text)
                   ? absl::OkStatus()
                   : HoldsOtherText(field, screen[id], sent);
      }));
  return Outcome{"typed into " + field.Describe(), read_back};
}

absl::Status CheckTypedText(const std::string& text, const std::string& field) {
  if (text.size() > Selector::kMaxStringBytes) {
    return InvalidField(field + ".text", "is ", text.size(),
                        " bytes, over the limit of 4 KiB");
  }
  if (absl::StrContains(text, '\0'))
    return InvalidField(field + ".text", "holds NUL");
  return absl::OkStatus();
}

absl::StatusOr<Action> PlanTypeInto(const v1::Selector& target,
                                    const input::Text& typed,
                                    const std::string& field) {
  ASSIGN_OR_RETURN(const Selector selector,
                   Selector::Compile(target, field + ".target"));
  RETURN_IF_ERROR(CheckTypedText(typed.text, field));
  return Action{[=](ActionContext& context) {
                  return TypeInto(context, selector, typed);
                },
                CanSend(typed)};
}

}  // namespace

absl::StatusOr<Action> PlanType(const v1::TypeAction& type,
                                const std::string& field) {
  if (type.text().empty()) return InvalidField(field + ".text", "is required");
  if (type.has_target() && type.has_await_focus())
    return InvalidField(field + ".await_focus", "does not go with a target");
  if (type.has_target())
    return PlanTypeInto(type.target(), {.text = type.text()}, field);
  RETURN_IF_ERROR(CheckTypedText(type.text(), field));
  std::optional<Selector> tapped;
  if (type.has_await_focus()) {
    ASSIGN_OR_RETURN(
        tapped, Selector::Compile(type.await_focus(), field + ".await_focus"));
  }
  const input::Text typed = {.text = type.text(), .as_keys = true};
  return Action{
      [=](ActionContext& context) { return TypeKeys(context, typed, tapped); },
      CanSend(typed)};
}

absl::StatusOr<Action> PlanFill(const v1::Selector& target,
                                const std::string& text,
                                const std::string& field) {
  return PlanTypeInto(target, {.text = text, .replace = true}, field);
}

}  // namespace uiwire::service
