#pragma once

#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "adb/socket.h"
#include "service/drivers/real_time.h"

namespace uiwire::service {

struct HttpRequest {
  std::string method;
  std::string path;
  std::string body;  // JSON.
};

struct HttpReply {
  int status = 0;
  std::string body;
};

// HTTP/1.1 over one keep-alive stream, which is opened again when needed.
// Errors are those of the adb library. Threads: one at a time.
class HttpClient {
 public:
  using Dial = std::function<absl::StatusOr<adb::Socket>(adb::Deadline)>;

  explicit HttpClient(Dial dial, std::string host = "localhost")
      : dial_(std::move(dial)), host_(std::move(host)) {}

  // Makes sure of a stream that the server is not about to close as idle.
  // Nothing has been sent if it fails.
  absl::Status Connect(adb::Deadline deadline);

  // Sends `request` once, after Connect(). Every error is marked MayHaveRun,
  // and closes the stream so that a late reply cannot reach the next caller.
  absl::StatusOr<HttpReply> Exchange(const HttpRequest& request,
                                     adb::Deadline deadline);

  void Close() { socket_.reset(); }

 private:
  const Dial dial_;
  const std::string host_;
  std::optional<adb::Socket> socket_;
  adb::Deadline fresh_until_;
};

}  // namespace uiwire::service
