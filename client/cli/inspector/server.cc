#include <httplib.h>
#include <openssl/crypto.h>

#include <csignal>
#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "client/cli/inspector/inspector.h"
#include "client/cli/inspector/json_call.h"
#include "client/cli/inspector/page_files.h"
#include "client/cli/secret.h"

namespace uiwire::cli {
namespace {

// Serves the page, and relays its calls. Any web page can send requests to
// loopback, so only one at our own address that knows this run's token is
// heard.
class Inspector {
 public:
  Inspector(Session& session, const InspectOptions& options)
      : session_(session), options_(options) {
    // Each open stream holds a thread.
    server_.new_task_queue = [] { return new httplib::ThreadPool(32); };
    server_.set_payload_max_length(48 << 20);
    server_.set_tcp_nodelay(true);
    // The default is SO_REUSEPORT, with which another program could share the
    // port.
    server_.set_socket_options([](int socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    // A refused request's body is unread, and must not pass for the next
    // request.
    server_.set_keep_alive_max_count(1);
    server_.set_default_headers({{"Content-Security-Policy",
                                  "default-src 'self'; img-src 'self' data: "
                                  "blob:; media-src blob:; base-uri 'none'; "
                                  "form-action 'none'; frame-ancestors 'none'"},
                                 {"X-Content-Type-Options", "nosniff"},
                                 {"Cache-Control", "no-store"}});
    server_.set_pre_routing_handler([this](const httplib::Request& request,
                                           httplib::Response& response) {
      if (IsOurs(request)) return httplib::Server::HandlerResponse::Unhandled;
      response.status = 403;
      response.set_content("Open the address that `uiwire inspect` printed.\n",
                           "text/plain");
      return httplib::Server::HandlerResponse::Handled;
    });
    server_.Get(R"(/([\w-]+\.(html|css|js|svg))?)",
                [this](const auto& request, auto& response) {
                  ServeFile(request, response);
                });
    server_.Post("/config", [this](const auto&, auto& response) {
      response.set_content(config_, "application/json");
    });
    server_.Post(R"(/rpc/(\w+)/(\w+))",
                 [this](const auto& request, auto& response) {
                   ServeCall(request, response);
                 });
  }

  void Run() {
    session_.channel();
    config_ = Config();
    port_ = options_.port == 0 ? server_.bind_to_any_port("127.0.0.1")
            : server_.bind_to_port("127.0.0.1", options_.port) ? options_.port
                                                               : -1;
    if (port_ < 0)
      throw Failure(kBadInput,
                    absl::StrCat("cannot listen on port ", options_.port));
    signal(SIGPIPE, SIG_IGN);
    std::cerr << "Open this, and press Ctrl-C here when done:\n";
    // A browser never sends a fragment, so the token stays out of logs.
    std::cout << "http://127.0.0.1:" << port_ << "/#token=" << token_
              << std::endl;
    server_.listen_after_bind();
  }

 private:
  std::string Config() {
    nlohmann::json config = {{"address", session_.address},
                             {"serial", session_.serial},
                             {"lease_id", session_.lease_id},
                             {"driver", v1::Driver_Name(session_.driver)}};
    if (!options_.file.empty()) {
      v1::DumpRequest check;
      check.set_saved_dump(ReadFile(options_.file));
      session_.Call(&v1::UiService::Stub::Dump, check);
      config["file"] = options_.file;
      config["saved_dump"] = absl::Base64Escape(check.saved_dump());
    }
    return config.dump(-1, ' ', false,
                       nlohmann::json::error_handler_t::replace);
  }

  bool IsOurs(const httplib::Request& request) const {
    const std::string host = request.get_header_value("Host");
    const std::string token = request.get_header_value("X-Uiwire-Token");
    return (host == absl::StrCat("127.0.0.1:", port_) ||
            host == absl::StrCat("localhost:", port_)) &&
           (!request.has_header("Origin") ||
            request.get_header_value("Origin") == "http://" + host) &&
           (request.method == "GET" ||
            (token.size() == token_.size() &&
             CRYPTO_memcmp(token.data(), token_.data(), token.size()) == 0));
  }

  void ServeFile(const httplib::Request& request,
                 httplib::Response& response) const {
    const std::map<std::string, std::string> types = {
        {".html", "text/html"},
        {".css", "text/css"},
        {".js", "text/javascript"},
        {".svg", "image/svg+xml"}};
    const std::filesystem::path name =
        request.path == "/" ? "index.html" : request.path.substr(1);
    const std::string type = types.at(name.extension()) + "; charset=utf-8";
    if (!options_.page_folder.empty() &&
        std::filesystem::exists(options_.page_folder / name)) {
      response.set_content(ReadFile(options_.page_folder / name), type);
    } else if (PageFiles().contains(name)) {
      response.set_content(std::string(PageFiles().at(name)), type);
    } else {
      response.status = 404;
    }
  }

  void ServeCall(const httplib::Request& request, httplib::Response& response) {
    response.set_chunked_content_provider(
        "application/x-ndjson",
        [this, service = request.matches[1].str(),
         method = request.matches[2].str(),
         body = request.body](size_t, httplib::DataSink& sink) {
          CallWithJson(
              session_, service, method, body, [&](const std::string& line) {
                return (line.empty() || sink.write(line.data(), line.size())) &&
                       sink.write("\n", 1);
              });
          sink.done();
          return true;
        });
  }

  Session& session_;
  const InspectOptions& options_;
  const std::string token_ = NewSecret();
  std::string config_;
  int port_ = 0;
  httplib::Server server_;
};

}  // namespace

void RunInspector(Session& session, const InspectOptions& options) {
  Inspector(session, options).Run();
}

}  // namespace uiwire::cli
