#include "tests/sim/framework.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"
#include "tests/sim/io.h"

namespace uiwire::sim {
namespace {

Fd CallFramework(int port, const std::vector<std::string>& request) {
  Fd link(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address = {
      AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  const int on = 1;
  setsockopt(link.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (connect(link.get(), reinterpret_cast<const sockaddr*>(&address),
              sizeof address) == 0)
    WriteAll(link.get(), nlohmann::json(request).dump() + "\n");
  return link;
}

using OnBytes = std::function<void(const std::string&)>;

// Copies `near` to `link` and to `watch`, and `link` to `deliver`, until `link`
// ends.
void Bridge(int near, int link, const OnBytes& deliver,
            const OnBytes& watch = nullptr) {
  pollfd ends[] = {{near, POLLIN, 0}, {link, POLLIN, 0}};
  while (poll(ends, 2, -1) > 0) {
    if (ends[0].revents != 0) {
      const std::string bytes = ReadSome(near);
      if (watch) watch(bytes);
      if (bytes.empty() || !WriteAll(link, bytes)) {
        shutdown(link, SHUT_WR);
        ends[0].fd = -1;
      }
    }
    if (ends[1].revents == 0) continue;
    const std::string bytes = ReadSome(link);
    if (bytes.empty()) return;
    deliver(bytes);
  }
}

}  // namespace

std::optional<int> RunOnFramework(const std::string& tool,
                                  const ToolCall& call) {
  const int port = call.phone.With(
      [](PhoneState& state) { return state.options.framework_port; });
  std::vector<std::string> request = {tool};
  if (tool == "app_process") {
    request.insert(request.end(), call.args.begin(), call.args.end());
  } else if (tool == "am" && call.Arg(0) == "force-stop" &&
             call.Arg(1) == DemoApp::kPackage) {
    request = {"restart"};
  } else if (tool != "screencap") {
    return std::nullopt;
  }
  if (port == 0) return std::nullopt;
  if (tool == "app_process") call.WatchStdin();
  const Fd link = CallFramework(port, request);
  Bridge(call.socket, link.get(), [&](const std::string& bytes) {
    if (tool != "am") call.Out(bytes);
  });
  return 0;
}

std::function<void(int)> FindFrameworkSocket(Phone& phone, int port,
                                             const std::string& name) {
  const auto link = std::make_shared<Fd>(CallFramework(port, {"socket", name}));
  if (ReadExactly(link->get(), 1) != "1") return nullptr;
  const auto note = [&phone](const std::string& request) {
    const auto is = [&](const char* op) {
      return absl::StrContains(request, absl::StrCat("\"op\":\"", op, "\""));
    };
    phone.With([&](PhoneState& state) {
      state.captures_started += is("tree");
      for (const char* op :
           {"touch", "key", "type", "set_text", "set_progress"}) {
        if (is(op)) state.inputs.emplace_back(op);
      }
    });
  };
  return [link, note](int socket) {
    Bridge(
        socket, link->get(),
        [&](const std::string& bytes) { WriteAll(socket, bytes); }, note);
  };
}

void ControlFramework(int port, const std::vector<std::string>& request) {
  if (ReadExactly(CallFramework(port, request).get(), 2) != "ok")
    throw std::invalid_argument("the framework phone refused " +
                                request.back() + "\n");
}

}  // namespace uiwire::sim
