#include "adb/endpoint.h"

#include <sys/un.h>

#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace uiwire::adb {
namespace {

std::string Variable(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

}  // namespace

std::string Endpoint::ToString() const {
  if (!path.empty()) {
    return path[0] == '\0' ? absl::StrCat("localabstract:", path.substr(1))
                           : absl::StrCat("localfilesystem:", path);
  }
  return absl::StrContains(host, ':') ? absl::StrCat("[", host, "]:", port)
                                      : absl::StrCat(host, ":", port);
}

absl::StatusOr<Endpoint> ParseEndpoint(absl::string_view text) {
  const absl::Status invalid = absl::InvalidArgumentError(absl::StrCat(
      "`", text, "` is not HOST:PORT (1-65535) or localfilesystem:PATH"));
  Endpoint endpoint;
  const bool abstract = absl::ConsumePrefix(&text, "localabstract:");
  if (abstract || absl::ConsumePrefix(&text, "localfilesystem:")) {
    endpoint.path = absl::StrCat(std::string(abstract ? 1 : 0, '\0'), text);
    if (text.empty() || endpoint.path.size() >= sizeof(sockaddr_un::sun_path)) {
      return invalid;
    }
    return endpoint;
  }
  const bool host_is_optional = absl::ConsumePrefix(&text, "tcp:");
  if (const size_t colon = text.rfind(':'); colon != absl::string_view::npos) {
    endpoint.host = std::string(
        absl::StripSuffix(absl::StripPrefix(text.substr(0, colon), "["), "]"));
    text.remove_prefix(colon + 1);
  } else if (!host_is_optional) {
    return invalid;
  }
  if (endpoint.host.empty() || !absl::SimpleAtoi(text, &endpoint.port) ||
      endpoint.port < 1 || endpoint.port > 65535) {
    return invalid;
  }
  return endpoint;
}

absl::StatusOr<Endpoint> EndpointFromEnvironment() {
  const std::string socket = Variable("ADB_SERVER_SOCKET", "");
  if (!socket.empty()) return ParseEndpoint(socket);
  return ParseEndpoint(
      absl::StrCat(Variable("ANDROID_ADB_SERVER_ADDRESS", "127.0.0.1"), ":",
                   Variable("ANDROID_ADB_SERVER_PORT", "5037")));
}

}  // namespace uiwire::adb
