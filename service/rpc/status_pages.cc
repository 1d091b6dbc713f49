#include "service/rpc/status_pages.h"

#include <httplib.h>

#include <thread>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "service/base/error.h"

namespace uiwire::service {
namespace {

class HttpPages final : public StatusPages {
 public:
  explicit HttpPages(const Sources& sources) {
    // An idle connection holds a thread, so there are many and none idles long.
    server_.new_task_queue = [] { return new httplib::ThreadPool(16); };
    server_.set_keep_alive_max_count(1);
    server_.set_keep_alive_timeout(1);
    server_.set_read_timeout(1);
    server_.set_payload_max_length(0);
    // The default is SO_REUSEPORT, with which two services share a port
    // unawares.
    server_.set_socket_options([](int socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    server_.Get("/metrics", [sources](const httplib::Request&,
                                      httplib::Response& response) {
      response.set_content(sources.metrics(), "text/plain; version=0.0.4");
    });
    server_.Get("/healthz",
                [](const httplib::Request&, httplib::Response& response) {
                  response.set_content("ok\n", "text/plain");
                });
    server_.Get("/readyz", [sources](const httplib::Request&,
                                     httplib::Response& response) {
      const absl::Status ready = sources.readiness();
      response.status = ready.ok() ? 200 : 503;
      response.set_content(
          absl::StrCat(ready.ok() ? "ok" : ready.message(), "\n"),
          "text/plain");
    });
  }

  ~HttpPages() override { server_.stop(); }

  absl::Status Listen(const std::string& listen) {
    const size_t colon = listen.rfind(':');
    const std::string host(absl::StripSuffix(
        absl::StripPrefix(listen.substr(0, colon), "["), "]"));
    int port = -1;
    if (colon != std::string::npos &&
        absl::SimpleAtoi(listen.substr(colon + 1), &port) && port >= 0 &&
        port < 65536) {
      port = port == 0                          ? server_.bind_to_any_port(host)
             : server_.bind_to_port(host, port) ? port
                                                : -1;
    } else {
      port = -1;
    }
    if (port < 0) {
      return absl::FailedPreconditionError(
          absl::StrCat("--http_listen: cannot listen on ", listen,
                       ": it is in use, or is not HOST:PORT"));
    }
    address_ = absl::StrCat(listen.substr(0, colon + 1), port);
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    // Until then, stop() would do nothing.
    while (!server_.is_running()) std::this_thread::yield();
    return absl::OkStatus();
  }

  const std::string& address() const override { return address_; }

 private:
  httplib::Server server_;
  std::string address_;
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<StatusPages>> StatusPages::Start(
    const std::string& listen, Sources sources) {
  auto pages = std::make_unique<HttpPages>(sources);
  RETURN_IF_ERROR(pages->Listen(listen));
  return pages;
}

}  // namespace uiwire::service
