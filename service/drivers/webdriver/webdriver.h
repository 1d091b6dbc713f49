// The envelope of a WebDriver server's replies.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "service/base/text.h"
#include "service/drivers/driver.h"
#include "service/drivers/webdriver/http.h"
#include "service/screen/geometry.h"

namespace uiwire::service {

using Json = nlohmann::json;

struct WebDriverReply {
  Json value;
  std::string error;  // Such as "no such element". Empty on success.
  std::string message;
  std::string stack_trace;

  // The error and its message, on one line.
  std::string Words() const { return OneLine(error + ": " + message, 300); }
};

// BACKEND_ERROR if the body is not a WebDriver reply.
absl::StatusOr<WebDriverReply> ParseWebDriverReply(const HttpReply& reply);

// A source that does not parse counts as cut off.
Reading ReadingOf(absl::StatusOr<ScreenPtr> screen, v1::Driver driver);

// What an error in reply to `input` means on any server. It never repeats typed
// text, which the server's message may.
absl::Status InputFailure(const Input& input, const WebDriverReply& reply);
absl::Status FocusLost();

// Empty if there is no string at `key`.
std::string StringIn(const Json& object, const std::string& key);

// 0 if there is no number at `key`. It is kept within a million either way.
double NumberIn(const Json& object, const char* key);

// From `x`, `y`, `width` and `height`, each times `scale`.
Rect RectIn(const Json& object, double scale = 1);

// An XPath for the node at `path`, which is as in input::Value.
std::string XPathOf(const std::vector<int>& path);

// NOT_ACTIONABLE, for a node that was not where the last capture showed it.
absl::Status ElementMoved();

// The string at `key` if it is safe as one segment of a path, or else empty.
std::string IdIn(const Json& object, const std::string& key);

}  // namespace uiwire::service
