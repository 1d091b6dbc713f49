#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "uiwire/client.h"

namespace uiwire::cli {

enum ExitCode {
  kOk = 0,
  kNotOnScreen = 1,
  kBadInput = 2,
  kNoService = 3,
  kDeviceProblem = 4,
  kRefused = 5,
  kUncertain = 6,
  kOtherFailure = 7,
};

// Ends the command. CLI11 runs commands as callbacks and reports its own errors
// by exception, so this program does too.
struct Failure : std::runtime_error {
  Failure(ExitCode code, const std::string& message)
      : std::runtime_error(message), code(code) {}
  ExitCode code;
};

// The options that every command has, and the connection that they describe.
class Session {
 public:
  std::string address = DefaultAddress();
  std::string serial;
  v1::Driver driver = v1::DRIVER_UNSPECIFIED;
  bool json = false;

  const std::shared_ptr<grpc::Channel>& channel();

  // Fills in the device and driver, where the request leaves them open.
  template <typename Request>
  void Aim(Request& request) const {
    if (!serial.empty()) request.set_serial(serial);
    if (driver != v1::DRIVER_UNSPECIFIED) request.set_driver(driver);
    constexpr int kLargestReply = 256 << 20;
    if (request.max_reply_bytes() == 0)
      request.set_max_reply_bytes(kLargestReply);
  }

  // Makes a unary call, and throws Failure if it fails.
  template <typename Stub, typename Request, typename Response>
  Response Call(grpc::Status (Stub::*method)(grpc::ClientContext*,
                                             const Request&, Response*),
                Request request) {
    if constexpr (requires { request.driver(); }) Aim(request);
    grpc::ClientContext context;
    Response response;
    Stub stub(channel());
    Check((stub.*method)(&context, request, &response));
    return response;
  }

  // Throws Failure for an error. With --json, prints it as JSON first.
  void Check(const grpc::Status& status) const;

  // Prints `message` as JSON with --json, and otherwise calls `for_people`.
  void Show(const google::protobuf::Message& message,
            const std::function<void()>& for_people) const;

 private:
  std::shared_ptr<grpc::Channel> channel_;
};

// The whole of a file, or of standard input for "-".
std::string ReadFile(const std::string& path);
// Standard output for "-".
void WriteFile(const std::string& path, const std::string& bytes);

}  // namespace uiwire::cli
