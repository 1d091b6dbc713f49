#include "service/drivers/webdriver/http.h"

#include <utility>
// Boost 1.74 needs <utility> first.
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "absl/strings/str_cat.h"
#include "adb/failure.h"

namespace uiwire::service {
namespace {

namespace http = boost::beast::http;

// The servers close an idle stream after 30 or 60 s, without a word.
constexpr std::chrono::seconds kLongestIdle{20};
// Room for the largest hierarchy, escaped as a JSON string.
constexpr uint64_t kLargestBody = 24 << 20;

absl::StatusOr<HttpReply> ReadReply(adb::Socket& socket,
                                    adb::Deadline deadline) {
  http::response_parser<http::string_body> parser;
  parser.body_limit(kLargestBody);
  std::string unparsed;
  while (!parser.is_done()) {
    const absl::StatusOr<absl::string_view> arrived = socket.Peek(deadline);
    if (!arrived.ok()) return arrived.status();
    if (arrived->empty()) {
      return adb::Fail(adb::Failure::kLinkLost,
                       "the server closed the connection");
    }
    socket.Consume(arrived->size());
    absl::string_view bytes = *arrived;
    if (!unparsed.empty()) bytes = unparsed.append(bytes.data(), bytes.size());
    boost::beast::error_code error;
    while (!bytes.empty() && !error && !parser.is_done()) {
      bytes.remove_prefix(
          parser.put(boost::asio::buffer(bytes.data(), bytes.size()), error));
    }
    if (error == http::error::body_limit) {
      return adb::Fail(adb::Failure::kTooLarge,
                       "the server's reply is over the limit of 24 MiB");
    }
    if (error && error != http::error::need_more) {
      return adb::Fail(adb::Failure::kProtocol,
                       "the server's reply is not HTTP: " + error.message());
    }
    unparsed = std::string(bytes);
  }
  socket.Rest();
  return HttpReply{static_cast<int>(parser.get().result_int()),
                   std::move(parser.get().body())};
}

}  // namespace

absl::Status HttpClient::Connect(adb::Deadline deadline) {
  if (socket_ && adb::After({}) < fresh_until_ && socket_->IsQuiet())
    return absl::OkStatus();
  Close();
  absl::StatusOr<adb::Socket> socket = dial_(deadline);
  if (!socket.ok())
    return adb::Fail(adb::FailureOf(socket.status()),
                     socket.status().message());
  socket_ = *std::move(socket);
  fresh_until_ = adb::After(kLongestIdle);
  return absl::OkStatus();
}

absl::StatusOr<HttpReply> HttpClient::Exchange(const HttpRequest& request,
                                               adb::Deadline deadline) {
  const absl::Status sent = socket_->Write(
      absl::StrCat(request.method, " ", request.path,
                   " HTTP/1.1\r\nHost: ", host_,
                   "\r\nContent-Type: application/json\r\n"
                   "Content-Length: ",
                   request.body.size(), "\r\n\r\n", request.body),
      deadline);
  absl::StatusOr<HttpReply> reply =
      sent.ok() ? ReadReply(*socket_, deadline) : sent;
  fresh_until_ = adb::After(kLongestIdle);
  if (reply.ok()) return reply;
  Close();
  return adb::MarkMayHaveRun(reply.status());
}

}  // namespace uiwire::service
