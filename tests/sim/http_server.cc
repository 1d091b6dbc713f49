#include <sys/socket.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/sim/servers.h"

namespace uiwire::sim {

void ServeHttp(
    int socket,
    const std::function<std::optional<Response>(const Request&)>& handle) {
  const timeval idle = {.tv_sec = 60};
  setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &idle, sizeof(idle));
  std::string received;
  const auto read_more = [&] {
    const std::string more = ReadSome(socket);
    received += more;
    return !more.empty();
  };
  while (true) {
    size_t head_size = 0;
    while ((head_size = received.find("\r\n\r\n")) == std::string::npos) {
      if (!read_more()) return;
    }
    const std::string head =
        absl::AsciiStrToLower(received.substr(0, head_size));
    const size_t length_at = head.find("content-length:");
    const size_t body_size =
        length_at == std::string::npos
            ? 0
            : std::strtoul(head.c_str() + length_at + 15, nullptr, 10);
    while (received.size() < head_size + 4 + body_size) {
      if (!read_more()) return;
    }
    std::vector<std::string> words =
        absl::StrSplit(received.substr(0, head.find('\r')), ' ');
    words.resize(2);
    const std::optional<Response> response =
        body_size > 65536 ? Response{413}
                          : handle({words[0], words[1],
                                    received.substr(head_size + 4, body_size)});
    received.erase(0, head_size + 4 + body_size);
    if (!response ||
        !WriteAll(
            socket,
            absl::StrCat(
                "HTTP/1.1 ", response->status,
                " -\r\nContent-Type: application/json\r\nContent-Length: ",
                response->body.size(), "\r\n\r\n", response->body)) ||
        absl::StrContains(head, "connection: close")) {
      return;
    }
  }
}

// By hand, since an instant phone must spend next to nothing on this. The XML
// has no control characters but line ends.
std::string JsonString(absl::string_view text) {
  std::string json(2 * text.size() + 2, '"');
  char* out = &json[1];
  for (char c : text) {
    if (c == '"' || c == '\\' || c == '\n' || c == '\r' || c == '\t') {
      *out++ = '\\';
      c = c == '\n' ? 'n' : c == '\r' ? 'r' : c == '\t' ? 't' : c;
    }
    *out++ = c;
  }
  json.resize(out - json.data() + 1);
  return json;
}

void ServeOpenAtx(Phone& phone, int socket) {
  ServeHttp(socket, [&](const Request& request) -> Response {
    if (request.path == "/ping") return {200, "pong"};
    if (!absl::StrContains(request.body, "dumpWindowHierarchy")) return {404};
    const auto xml = phone.With(
        [](PhoneState& state) { return state.android.Xml({.sdk = 35}); });
    return {200, absl::StrCat(R"({"jsonrpc":"2.0","id":1,"result":)",
                              JsonString(xml.value_or("")), "}")};
  });
}

}  // namespace uiwire::sim
