#include "service/drivers/android/uiautomator2/uiautomator2.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "service/drivers/android/adb_session.h"
#include "service/drivers/android/shell_input.h"
#include "service/drivers/android/unsure_text.h"
#include "service/drivers/webdriver/w3c_actions.h"

namespace uiwire::service {
namespace {

absl::Status SourceFailure(const WebDriverReply& reply) {
  const std::string words = reply.Words();
  if (absl::StrContains(words, "AccessibilityNodeInfo") ||
      absl::StrContains(words, "UiAutomation not connected")) {
    return Error(v1::REASON_UI_HIERARCHY_UNAVAILABLE,
                 "the screen could not be read: ", words);
  }
  return Error(v1::REASON_UIAUTOMATOR_FAILED,
               "the UiAutomator2 server failed to read: ", words)
      .Retryable(true)
      .Remedy("Check `adb logcat -s appium`, or use the uiautomator driver.");
}

absl::StatusOr<ScreenPtr> ParseSource(const HttpReply& http) {
  ASSIGN_OR_RETURN(const WebDriverReply reply, ParseWebDriverReply(http));
  if (!reply.error.empty()) return SourceFailure(reply);
  if (!reply.value.is_string()) {
    return Error(v1::REASON_BACKEND_ERROR,
                 "the UiAutomator2 server's source is not a string");
  }
  absl::StatusOr<ScreenPtr> screen =
      Screen::Parse(reply.value.get_ref<const std::string&>());
  const auto at_limit = [](const Node& node) {
    return node.depth + 1 >= Uia2Server::kDepthLimit;
  };
  if (screen.ok() && std::ranges::any_of((*screen)->nodes(), at_limit)) {
    return Error(v1::REASON_TOO_LARGE,
                 "the hierarchy reaches the UiAutomator2 server's limit of ",
                 Uia2Server::kDepthLimit, " levels, so it may be cut")
        .Remedy("Use the uiautomator driver, which reads 1000.");
  }
  return screen;
}

std::string WholeText(const input::Text& text) {
  return text.replace ? text.text : text.existing + text.text;
}

// The server can only replace a field's text, and presses Enter after text that
// ends in `\` and `n`.
bool NeedsKeystrokes(const input::Text& text) {
  return (text.password && !text.replace && text.existing_length > 0) ||
         absl::EndsWith(WholeText(text), "\\n");
}

// Keys add to a field without writing back what it shows, which may be a
// placeholder or a mask's own characters.
bool PrefersKeystrokes(const input::Text& text) {
  return (text.as_keys || (!text.replace && !text.existing.empty() &&
                           FitsOnOneLine(text.existing))) &&
         InputCommand(text).ok();
}

bool GoesThroughShell(const Input& input) {
  if (const auto* text = std::get_if<input::Text>(&input))
    return NeedsKeystrokes(*text) || PrefersKeystrokes(*text);
  return std::holds_alternative<input::Panel>(input) ||
         std::holds_alternative<input::HideKeyboard>(input);
}

absl::Status Uia2Refusal(const Input& input, const WebDriverReply& reply) {
  // Xiaomi's refusal is the cause of a reflection error, so only the trace has
  // it.
  if (!std::holds_alternative<input::Text>(input) &&
      SaysPermissionDenied(reply.message + reply.stack_trace)) {
    return Error(v1::REASON_PERMISSION_DENIED,
                 "the device refused the input: ", reply.Words());
  }
  if (std::holds_alternative<input::Value>(input) &&
      reply.error != "unknown error")
    return Error(v1::REASON_NOT_CONFIRMED,
                 "the slider did not take the value: ", reply.Words());
  return InputFailure(input, reply);
}

}  // namespace

absl::StatusOr<ScreenPtr> UiAutomator2::ReadScreen() {
  // Where hidden APIs stay closed, every read fails while a toast is up.
  for (const Instant toast_gone = Now() + 6s;;) {
    ASSIGN_OR_RETURN(const HttpReply reply, server_.Read("/source"));
    absl::StatusOr<ScreenPtr> screen = cache_.Get(
        reply.body, [&](absl::string_view) { return ParseSource(reply); });
    if (screen.ok() || !absl::StrContains(reply.body, "mSealed") ||
        Now() > toast_gone ||
        shell_.transport().interrupt->Wait(Now() + 300ms)) {
      return screen;
    }
  }
}

absl::Status UiAutomator2::Check(const Input& input) {
  if (!GoesThroughShell(input) || InputCommand(input).ok())
    return absl::OkStatus();
  return Error(v1::REASON_UNSUPPORTED,
               "only ASCII can be added to a password, or can end in a "
               "backslash and `n`")
      .Remedy("Use fill with the whole text.");
}

absl::StatusOr<Json> UiAutomator2::ReadValue(const std::string& path,
                                             const Json& body) {
  ASSIGN_OR_RETURN(const HttpReply http, server_.Read(path, body));
  ASSIGN_OR_RETURN(WebDriverReply reply, ParseWebDriverReply(http));
  return reply.error.empty() ? std::move(reply.value) : Json();
}

std::optional<std::vector<Window>> UiAutomator2::ListWindows() {
  const Json listed =
      ReadValue("/appium/list_windows", {{"skipScreenshots", true}})
          .value_or(Json());
  // There is always one window, so an empty list is a failure.
  if (!listed.is_array() || listed.empty()) return std::nullopt;
  std::vector<Window> windows;
  for (const Json& window : listed) {
    if (!window.contains("rect") || NumberIn(window, "displayId") != 0)
      continue;
    windows.push_back(
        {.kind = AndroidWindowKind(static_cast<int>(NumberIn(window, "type"))),
         .package = StringIn(window, "packageName"),
         .bounds = RectIn(window["rect"]),
         .layer = static_cast<int>(NumberIn(window, "layer")),
         .active = window.value("isActive", Json()) == true});
  }
  return windows;
}

absl::StatusOr<std::string> UiAutomator2::ElementAt(const input::Value& value) {
  ASSIGN_OR_RETURN(
      const Json found,
      ReadValue("/element", {{"strategy", "xpath"},
                             {"selector", "/hierarchy" + XPathOf(value.path)},
                             {"context", ""}}));
  const std::string id = IdIn(found, "ELEMENT");
  if (id.empty()) return ElementMoved();
  ASSIGN_OR_RETURN(const Json rect, ReadValue("/element/" + id + "/rect"));
  if (!rect.is_null() && !RectIn(rect).Contains(value.bounds.center()))
    return ElementMoved();
  return id;
}

bool UiAutomator2::HasFocus(const Node& field) {
  const absl::StatusOr<std::string> element = FocusedElement();
  const auto read = [&](const char* part) {
    return ReadValue("/element/" + *element + part).value_or(Json());
  };
  const auto has = [&](const char* part, absl::string_view wanted) {
    const Json value = read(part);
    return value.is_string() ? value.get<std::string>() == wanted
                             : wanted.empty();
  };
  return element.ok() && RectIn(read("/rect")) == field.bounds &&
         has("/attribute/resource-id", field.resource_id) &&
         (field.password || has("/text", field.text));
}

absl::StatusOr<std::string> UiAutomator2::FocusedElement() {
  ASSIGN_OR_RETURN(const Json active, ReadValue("/element/active"));
  std::string id = IdIn(active, "ELEMENT");
  if (!id.empty()) return id;
  return FocusLost();
}

absl::StatusOr<std::optional<WebDriverReply>> UiAutomator2::SendOnce(
    const Input& input, const Gate& gate) {
  if (const auto* text = std::get_if<input::Text>(&input)) {
    ASSIGN_OR_RETURN(const std::string element, FocusedElement());
    const std::string whole = WholeText(*text);
    if (whole.empty())
      return server_.Write("/element/" + element + "/clear", Json::object(),
                           gate);
    return server_.Write("/element/" + element + "/value",
                         {{"text", whole}, {"replace", true}}, gate);
  }
  if (const auto* value = std::get_if<input::Value>(&input)) {
    ASSIGN_OR_RETURN(const std::string element, ElementAt(*value));
    return server_.Write("/element/" + element + "/value",
                         {{"text", value->text}, {"replace", true}}, gate);
  }
  if (const auto* clipboard = std::get_if<input::Clipboard>(&input)) {
    return server_.Write("/appium/device/set_clipboard",
                         {{"content", absl::Base64Escape(clipboard->text)},
                          {"contentType", "plaintext"}},
                         gate);
  }
  if (const auto* key = std::get_if<input::Key>(&input)) {
    // Giving flags skips the server's wait for idle.
    return server_.Write("/appium/device/press_keycode",
                         {{"keycode", key->code}, {"flags", 0}}, gate);
  }
  // This route has no 20 ms ticks to wait out.
  if (const auto* tap = std::get_if<input::Tap>(&input);
      tap && tap->hold == 0s && tap->count == 1) {
    return server_.Write("/appium/gestures/click",
                         {{"offset", {{"x", tap->at.x}, {"y", tap->at.y}}}},
                         gate);
  }
  return server_.Write("/actions", *W3cActions(input), gate);
}

absl::Status UiAutomator2::Send(const Input& input, const Gate& gate) {
  RETURN_IF_ERROR(Check(input));
  if (GoesThroughShell(input)) return shell_.Send(input, gate);
  if (const auto* text = std::get_if<input::Text>(&input);
      text && !text->replace && text->existing_is_unsure) {
    return AddToUnsureText(*this, *text, gate);
  }
  for (int tries = 0; tries < 3; ++tries) {
    ASSIGN_OR_RETURN(const std::optional<WebDriverReply> reply,
                     SendOnce(input, gate));
    if (reply)
      return reply->error.empty() ? absl::OkStatus()
                                  : Uia2Refusal(input, *reply);
  }
  return Error(v1::REASON_UIAUTOMATOR_FAILED,
               "another client keeps taking the UiAutomator2 session; the "
               "input did not happen")
      .Remedy("Stop Appium, or whatever else is using this phone.");
}

}  // namespace uiwire::service
