#include "service/drivers/webdriver/webdriver.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "service/base/error.h"
#include "service/screen/repair.h"

namespace uiwire::service {

std::string StringIn(const Json& object, const std::string& key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>()
                                                     : "";
}

absl::StatusOr<WebDriverReply> ParseWebDriverReply(const HttpReply& reply) {
  Json json = Json::parse(reply.body, nullptr, /*allow_exceptions=*/false);
  // The parser refuses a whole screen for one invalid byte in it.
  if (json.is_discarded())
    json = Json::parse(RepairCharacters(reply.body), nullptr, false);
  if (!json.contains("value")) {
    return Error(v1::REASON_BACKEND_ERROR, "the server's reply (HTTP ",
                 reply.status, ", ", reply.body.size(),
                 " bytes) is not JSON with a `value`");
  }
  WebDriverReply parsed = {std::move(json["value"])};
  if (reply.status / 100 == 2) return parsed;
  parsed.error = StringIn(parsed.value, "error");
  parsed.message = StringIn(parsed.value, "message");
  parsed.stack_trace = StringIn(parsed.value, "stacktrace");
  if (parsed.error.empty()) parsed.error = absl::StrCat("HTTP ", reply.status);
  return parsed;
}

Reading ReadingOf(absl::StatusOr<ScreenPtr> screen, v1::Driver driver) {
  Reading reading = {.screen = screen, .driver = driver};
  if (ReasonOf(screen.status()) == v1::REASON_INVALID_ARGUMENT)
    MarkCutOff(reading, screen.status().message());
  return reading;
}

absl::Status InputFailure(const Input& input, const WebDriverReply& reply) {
  const bool is_text = std::holds_alternative<input::Text>(input);
  const std::string words = is_text ? OneLine(reply.error) : reply.Words();
  if (is_text && reply.error != "unknown error")
    return Error(v1::REASON_NOT_CONFIRMED,
                 "the field did not take the text: ", words);
  return Error(v1::REASON_OUTCOME_UNKNOWN,
               "the input failed, perhaps part of the way: ", words);
}

absl::Status FocusLost() {
  return Error(v1::REASON_NOT_CONFIRMED,
               "the field lost focus; nothing was typed")
      .Detail("check", "focused");
}

double NumberIn(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_number()
             ? std::clamp(found->get<double>(), -1e6, 1e6)
             : 0;
}

Rect RectIn(const Json& object, double scale) {
  const auto pixels = [&](const char* key) -> int {
    return std::lround(NumberIn(object, key) * scale);
  };
  return {pixels("x"), pixels("y"), pixels("x") + pixels("width"),
          pixels("y") + pixels("height")};
}

std::string XPathOf(const std::vector<int>& path) {
  std::string xpath;
  for (const int position : path) absl::StrAppend(&xpath, "/*[", position, "]");
  return xpath;
}

absl::Status ElementMoved() {
  return Error(v1::REASON_NOT_ACTIONABLE,
               "the screen changed just before the value was to be set")
      .Detail("check", "still")
      .Remedy("Wait for the screen to settle.");
}

std::string IdIn(const Json& object, const std::string& key) {
  const std::string id = StringIn(object, key);
  const bool safe = std::ranges::all_of(id, [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  });
  return safe ? id : "";
}

}  // namespace uiwire::service
