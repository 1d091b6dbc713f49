#include "client/cpp/address.h"

#include <regex>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "service/base/loopback.h"

namespace uiwire {

absl::StatusOr<Address> ParseAddress(const std::string& text) {
  if (absl::StartsWith(text, "unix:") && text.size() > 5 &&
      (!absl::StartsWith(text, "unix://") ||
       absl::StartsWith(text, "unix:///")))
    return Address{text, std::nullopt, true};
  const std::regex form(
      R"((https?://|dns:///)?([\w.-]+|\[[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*\])(?::(\d{1,5}))?/?)");
  const std::string lower = absl::AsciiStrToLower(text);
  std::smatch parts;
  const bool fits = text.size() < 300 && std::regex_match(lower, parts, form);
  std::optional<bool> tls;
  if (fits && absl::StartsWith(lower, "http") && parts[1].matched)
    tls = parts[1] == "https://";
  const int port = !fits              ? 0
                   : parts[3].matched ? std::stoi(parts[3])
                   : !tls             ? 0
                   : *tls             ? 443
                                      : 80;
  if (port < 1 || port > 65535) {
    // A user name, a query or a fragment may be a secret.
    const size_t at = text.rfind('@');
    std::string shown =
        at == std::string::npos ? text : "***" + text.substr(at);
    if (const size_t query = shown.find_first_of("?#");
        query != std::string::npos)
      shown.replace(query, shown.size(), "?***");
    return absl::InvalidArgumentError(
        absl::StrCat("the address '", shown,
                     "' is not HOST:PORT, http://HOST:PORT, https://HOST:PORT "
                     "or unix:PATH"));
  }
  const std::string target = absl::StrCat(parts.str(2), ":", port);
  // A connection to either of the last two stays on this host too.
  return Address{"dns:///" + target, tls,
                 service::IsOnThisHostOnly(target) || parts[2] == "0.0.0.0" ||
                     parts[2] == "[::]"};
}

}  // namespace uiwire
