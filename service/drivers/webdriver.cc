#include "service/drivers/webdriver.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "service/base/error.h"
#include "service/screen/repair.h"

namespace uiwire {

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
  if (parsed.error.empty()) parsed.error = absl::StrCat("HTTP ", reply.status);
  return parsed;
}

std::string IdIn(const Json& object, const std::string& key) {
  const std::string id = StringIn(object, key);
  const bool safe = std::ranges::all_of(id, [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  });
  return safe ? id : "";
}

}  // namespace uiwire
