// The envelope of a WebDriver server's replies.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "absl/status/statusor.h"
#include "service/drivers/http.h"

namespace uiwire {

using Json = nlohmann::json;

struct WebDriverReply {
  Json value;
  std::string error;  // Such as "no such element". Empty on success.
  std::string message;
};

// BACKEND_ERROR if the body is not a WebDriver reply.
absl::StatusOr<WebDriverReply> ParseWebDriverReply(const HttpReply& reply);

// Empty if there is no string at `key`.
std::string StringIn(const Json& object, const std::string& key);

// The string at `key` if it is safe as one segment of a path, or else empty.
std::string IdIn(const Json& object, const std::string& key);

}  // namespace uiwire
