#include "service/drivers/wda_input.h"

#include <re2/re2.h>

#include "absl/strings/match.h"
#include "service/base/text.h"
#include "service/drivers/w3c_actions.h"
#include "service/screen/role.h"

namespace uiwire {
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

// For anything but text.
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
  if (const auto* app = std::get_if<input::OpenApp>(&input))
    return WdaCommand{"~/wda/apps/launch", {{"bundleId", app->package}}};
  if (const auto* app = std::get_if<input::StopApp>(&input))
    return WdaCommand{"~/wda/apps/terminate", {{"bundleId", app->package}}};
  if (const auto* link = std::get_if<input::OpenUrl>(&input))
    return WdaCommand{"~/url", {{"url", link->url}}};
  std::optional<Json> actions = W3cActions(
      input, {.pixels_per_unit = pixels_per_point, .holds_by_moving = true});
  if (!actions) return std::nullopt;
  return WdaCommand{"~/actions", *std::move(actions)};
}

absl::Status WdaRefusal(const Input& input, const WebDriverReply& reply) {
  if (reply.error.empty()) return absl::OkStatus();
  // Its message may repeat typed text.
  const bool is_text = std::holds_alternative<input::Text>(input);
  const std::string words =
      OneLine(is_text ? reply.error : reply.error + ": " + reply.message, 300);
  if (IsForTheSystem(input) &&
      RE2::PartialMatch(reply.message,
                        "(?i)not ?found|not installed|returned nil|unable to "
                        "find|cannot open")) {
    return Error(v1::REASON_APP_NOT_FOUND,
                 "iOS could not resolve it to an app: ", words)
        .Remedy("Install the app, and check its bundle id.");
  }
  if (reply.error == "unsupported operation" ||
      reply.error == "unknown command")
    return Error(v1::REASON_UNSUPPORTED,
                 "this WebDriverAgent cannot do that: ", words);
  if (is_text && reply.error != "unknown error")
    return Error(v1::REASON_NOT_CONFIRMED,
                 "the field did not take the text: ", words);
  return Error(v1::REASON_OUTCOME_UNKNOWN,
               "the input failed, perhaps part of the way: ", words);
}

}  // namespace

absl::StatusOr<std::string> ActiveElement(WdaClient& client) {
  ASSIGN_OR_RETURN(const WebDriverReply reply, client.Ask("~/element/active"));
  return IdIn(reply.value, "ELEMENT");
}

std::string AppAfter(const Input& input) {
  if (const auto* app = std::get_if<input::OpenApp>(&input))
    return app->package;
  const auto* key = std::get_if<input::Key>(&input);
  return (key != nullptr && key->code == kHome) ||
                 std::holds_alternative<input::StopApp>(input)
             ? kSpringboard
             : "";
}

absl::Status WdaInput::Check(const Input& input) {
  if (std::holds_alternative<input::Text>(input) || CommandFor(input, 1))
    return absl::OkStatus();
  return Error(v1::REASON_UNSUPPORTED,
               "iOS has no such key or panel; it has home, enter, backspace, "
               "volume_up and volume_down")
      .Remedy("To go back, tap the app's own back button.");
}

absl::Status WdaInput::Send(const Input& input, double pixels_per_point,
                            const Gate& gate) {
  RETURN_IF_ERROR(Check(input));
  if (const auto* text = std::get_if<input::Text>(&input))
    return Type(*text, gate);
  const WdaCommand command = *CommandFor(input, pixels_per_point);
  ASSIGN_OR_RETURN(const WebDriverReply reply,
                   client_.Tell(command.route, command.body, gate));
  return WdaRefusal(input, reply);
}

absl::Status WdaInput::TellFocusedField(const std::string& verb,
                                        const Json& body, const Gate& gate,
                                        Duration takes, std::string& field) {
  // A new session knows none of the old one's elements, and then nothing has
  // run.
  for (bool is_retry = false;; is_retry = true) {
    ASSIGN_OR_RETURN(field, ActiveElement(client_));
    if (field.empty())
      return Error(v1::REASON_NOT_CONFIRMED,
                   "the field lost focus; nothing was typed")
          .Detail("check", "focused");
    ASSIGN_OR_RETURN(const WebDriverReply reply,
                     client_.Tell(absl::StrCat("~/element/", field, "/", verb),
                                  body, gate, takes));
    if (is_retry || reply.error != "stale element reference")
      return WdaRefusal(input::Text(), reply);
  }
}

absl::Status WdaInput::Type(const input::Text& text, const Gate& gate) {
  std::string field;
  if (text.replace && text.existing_length > 0)
    RETURN_IF_ERROR(TellFocusedField("clear", Json::object(), gate, {}, field));
  const size_t keys = CountCharacters(text.text);
  if (keys > 0)
    RETURN_IF_ERROR(TellFocusedField(
        "value", {{"text", text.text}, {"frequency", keys_a_second_}}, gate,
        keys * 1000ms / keys_a_second_, field));
  if (field.empty()) return absl::OkStatus();

  // iOS drops keys and still succeeds. Typing again would repeat input, so this
  // only slows the next text, and checks the one field that the screen hides.
  const absl::StatusOr<Json> value =
      ValueOf(client_.Ask("~/element/" + field + "/attribute/value"));
  if (!value.ok()) return absl::OkStatus();
  std::string held = value->is_string() ? value->get<std::string>() : "";
  if (text.password && !absl::StrContains(held, "•"))
    held.clear();  // Its placeholder.
  const size_t found = CountCharacters(held);
  const size_t expected = keys + (text.replace ? 0 : text.existing_length);
  if (found < expected) keys_a_second_ = std::max(keys_a_second_ / 3, 6);
  if (!text.password || found == expected || absl::EndsWith(text.text, "\n"))
    return absl::OkStatus();
  return Error(v1::REASON_NOT_CONFIRMED, "the password field holds ",
               Plural(found, "character"), ", where ", expected,
               " were expected")
      .Detail("check", "text")
      .Remedy("Fill it again, which types more slowly.");
}

}  // namespace uiwire
