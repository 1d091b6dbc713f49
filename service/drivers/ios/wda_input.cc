#include "service/drivers/ios/wda_input.h"

#include <re2/re2.h>

#include "absl/strings/match.h"
#include "service/base/text.h"
#include "service/drivers/webdriver/w3c_actions.h"

namespace uiwire::service {
namespace {

enum AndroidKey {
  kHome = 3,
  kVolumeUp = 24,
  kVolumeDown = 25,
  kEnter = 66,
  kBackspace = 67
};

struct WdaCommand {
  std::string route;
  Json body = Json::object();
};

std::optional<WdaCommand> CommandForKey(int code) {
  if (code == kHome) return WdaCommand{"/wda/homescreen"};
  if (code == kVolumeUp || code == kVolumeDown)
    return WdaCommand{
        "~/wda/pressButton",
        {{"name", code == kVolumeUp ? "volumeup" : "volumedown"}}};
  if (code == kEnter || code == kBackspace)
    return WdaCommand{"~/wda/keys",
                      {{"value", Json::array({code == kEnter ? "\n" : "\b"})}}};
  return std::nullopt;
}

// For anything but a field's text or a control's value.
std::optional<WdaCommand> CommandFor(const Input& input,
                                     double pixels_per_point) {
  if (const auto* tap = std::get_if<input::Tap>(&input)) {
    Json at = {{"x", tap->at.x / pixels_per_point},
               {"y", tap->at.y / pixels_per_point}};
    // In a chain of actions, the pause between two taps is lost.
    if (tap->hold == 0s)
      return WdaCommand{tap->count == 2 ? "~/wda/doubleTap" : "~/wda/tap", at};
    at["duration"] = ToMillis(tap->hold) / 1000.0;
    return WdaCommand{"~/wda/touchAndHold", at};
  }
  if (const auto* key = std::get_if<input::Key>(&input))
    return CommandForKey(key->code);
  // It presses a key. Return, Go, Send and Search would submit the form.
  if (std::holds_alternative<input::HideKeyboard>(input))
    return WdaCommand{"~/wda/keyboard/dismiss",
                      {{"keyNames", {"Hide keyboard", "Done", "done"}}}};
  std::optional<Json> actions = W3cActions(
      input, {.pixels_per_unit = pixels_per_point, .holds_by_moving = true});
  if (!actions) return std::nullopt;
  return WdaCommand{"~/actions", *std::move(actions)};
}

absl::Status WdaRefusal(const Input& input, const WebDriverReply& reply) {
  if (reply.error.empty()) return absl::OkStatus();
  if (absl::StrContains(reply.message, "how to dismiss the keyboard")) {
    return Error(v1::REASON_UNSUPPORTED,
                 "this keyboard has no Done key, and iOS has no other way to "
                 "close it")
        .Remedy(
            "Tap or swipe where the app closes it, or press enter if that may "
            "submit the form.");
  }
  if (reply.error == "unsupported operation" ||
      reply.error == "unknown command")
    return Error(v1::REASON_UNSUPPORTED, "this WebDriverAgent cannot do that: ",
                 std::holds_alternative<input::Text>(input) ? reply.error
                                                            : reply.Words());
  return InputFailure(input, reply);
}

}  // namespace

absl::StatusOr<std::string> ActiveElement(WdaClient& client) {
  ASSIGN_OR_RETURN(const WebDriverReply reply, client.Read("~/element/active"));
  return IdIn(reply.value, "ELEMENT");
}

bool GoesHome(const Input& input) {
  const auto* key = std::get_if<input::Key>(&input);
  return key != nullptr && key->code == kHome;
}

absl::Status WdaInput::Check(const Input& input) {
  if (const auto* key = std::get_if<input::Key>(&input);
      key && (key->code == kVolumeUp || key->code == kVolumeDown)) {
    if (!is_simulator_) {
      ASSIGN_OR_RETURN(const Json info,
                       ValueOf(client_.Read("/wda/device/info")));
      is_simulator_ =
          info.contains("isSimulator") && info["isSimulator"] == true;
    }
    if (*is_simulator_)
      return Error(v1::REASON_UNSUPPORTED,
                   "Apple's simulator has no volume keys")
          .Remedy("Use an iPhone.");
  }
  if (std::holds_alternative<input::Text>(input) ||
      std::holds_alternative<input::Value>(input) || CommandFor(input, 1))
    return absl::OkStatus();
  return Error(v1::REASON_UNSUPPORTED,
               "iOS has no such key or panel; it has home, enter, backspace, "
               "volume_up and volume_down")
      .Remedy("To go back, tap the app's own back button.");
}

absl::Status WdaInput::Send(const Input& input, double pixels_per_point,
                            const Gate& gate) {
  if (const auto* text = std::get_if<input::Text>(&input))
    return Type(*text, gate);
  if (const auto* value = std::get_if<input::Value>(&input))
    return SetValue(*value, pixels_per_point, gate);
  const WdaCommand command = *CommandFor(input, pixels_per_point);
  ASSIGN_OR_RETURN(const WebDriverReply reply,
                   client_.Write(command.route, command.body, gate));
  return WdaRefusal(input, reply);
}

absl::Status WdaInput::SetValue(const input::Value& value,
                                double pixels_per_point, const Gate& gate) {
  ASSIGN_OR_RETURN(const WebDriverReply found,
                   client_.Read("~/element", {{"using", "xpath"},
                                              {"value", XPathOf(value.path)}}));
  const std::string id = IdIn(found.value, "ELEMENT");
  if (id.empty()) return ElementMoved();
  ASSIGN_OR_RETURN(const WebDriverReply rect,
                   client_.Read("~/element/" + id + "/rect"));
  if (rect.error.empty() &&
      !RectIn(rect.value, pixels_per_point).Contains(value.bounds.center()))
    return ElementMoved();
  ASSIGN_OR_RETURN(const WebDriverReply reply,
                   client_.Write("~/element/" + id + "/value",
                                 {{"text", value.text}}, gate));
  if (reply.error.empty()) return absl::OkStatus();
  return Error(v1::REASON_NOT_CONFIRMED,
               "the control did not take the value: ", reply.Words());
}

absl::StatusOr<std::string> WdaInput::FocusedField() {
  ASSIGN_OR_RETURN(const std::string id, ActiveElement(client_));
  if (!id.empty()) return "~/element/" + id;
  return FocusLost();
}

absl::StatusOr<std::string> WdaInput::ValueIn(const std::string& field,
                                              bool password) {
  ASSIGN_OR_RETURN(const Json value,
                   ValueOf(client_.Read(field + "/attribute/value")));
  const std::string held = value.is_string() ? value.get<std::string>() : "";
  const bool is_placeholder = password && !absl::StrContains(held, "•");
  return is_placeholder ? "" : held;
}

absl::Status WdaInput::Clear(const input::Text& text, const Gate& gate) {
  ASSIGN_OR_RETURN(const std::string field, FocusedField());
  ASSIGN_OR_RETURN(const WebDriverReply reply,
                   client_.Write(field + "/clear", Json::object(), gate));
  if (reply.error != "stale element reference") return WdaRefusal(text, reply);
  // That error can follow the deleting, so the field is read and not cleared
  // again.
  const absl::StatusOr<std::string> now = FocusedField();
  const absl::StatusOr<std::string> left =
      now.ok() ? ValueIn(*now, text.password) : now;
  if (left.ok() &&
      (left->empty() ||
       (!text.password && !absl::StrContains(text.existing, *left))))
    return absl::OkStatus();
  return Error(v1::REASON_NOT_CONFIRMED,
               "the field was replaced while it was being cleared; nothing was "
               "typed")
      .Detail("check", "text");
}

absl::Status WdaInput::Type(const input::Text& text, const Gate& gate) {
  if (text.replace && text.existing_length > 0)
    RETURN_IF_ERROR(Clear(text, gate));
  if (text.text.empty()) {
    const absl::StatusOr<std::string> field = FocusedField();
    return text.password && field.ok() ? CheckTyped(text, *field)
                                       : absl::OkStatus();
  }
  const Duration takes = CountCharacters(text.text) * 1000ms / keys_a_second_;
  if (text.as_keys) {
    ASSIGN_OR_RETURN(const WebDriverReply reply,
                     client_.Write("~/wda/keys",
                                   {{"value", Json::array({text.text})},
                                    {"frequency", keys_a_second_}},
                                   gate, takes));
    return WdaRefusal(text, reply);
  }
  // A new session knows none of the old one's elements, and then nothing has
  // run.
  for (bool is_retry = false;; is_retry = true) {
    ASSIGN_OR_RETURN(const std::string field, FocusedField());
    ASSIGN_OR_RETURN(
        const WebDriverReply reply,
        client_.Write(field + "/value",
                      {{"text", text.text}, {"frequency", keys_a_second_}},
                      gate, takes));
    if (!is_retry && reply.error == "stale element reference") continue;
    RETURN_IF_ERROR(WdaRefusal(text, reply));
    return CheckTyped(text, field);
  }
}

// iOS drops keys and still succeeds. Typing again would repeat input, so this
// only slows the next text, and checks the one field that the screen hides.
absl::Status WdaInput::CheckTyped(const input::Text& text,
                                  const std::string& field) {
  const absl::StatusOr<std::string> held = ValueIn(field, text.password);
  if (!held.ok()) return absl::OkStatus();
  const size_t found = CountCharacters(*held);
  const size_t expected =
      CountCharacters(text.text) + (text.replace ? 0 : text.existing_length);
  // A field that keeps only the start is short, and speed is not the cause.
  const bool is_cut_short = absl::StartsWith(
      text.replace ? text.text : text.existing + text.text, *held);
  keys_a_second_ = found < expected && (text.password || !is_cut_short)
                       ? std::max(keys_a_second_ / 3, 6)
                       : kFullSpeed;
  if (!text.password || found == expected || absl::EndsWith(text.text, "\n"))
    return absl::OkStatus();
  return Error(v1::REASON_NOT_CONFIRMED, "the password field holds ",
               Plural(found, "character"), ", where ", expected,
               " were expected")
      .Detail("check", "text")
      .Remedy("Fill it again, which types more slowly.");
}

}  // namespace uiwire::service
