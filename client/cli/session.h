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

inline constexpr char kHowToStartService[] =
    "Start one with `uiwired`, or say where it is with --address or "
    "UIWIRE_ADDRESS.";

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

  // Sets the device and the driver, where the options give them.
  template <typename Request>
  void Aim(Request& request) const {
    if (!serial.empty()) request.set_serial(serial);
    if (driver != v1::DRIVER_UNSPECIFIED) request.set_driver(driver);
    constexpr int kLargestReply = 256 << 20;
    if (request.max_reply_bytes() == 0)
      request.set_max_reply_bytes(kLargestReply);
  }

  template <typename Stub, typename Request, typename Response>
  using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&,
                                        Response*);

  template <typename Stub, typename Request, typename Response>
  grpc::Status Try(Method<Stub, Request, Response> method, Request request,
                   Response& response) {
    if constexpr (requires { request.driver(); }) Aim(request);
    grpc::ClientContext context;
    Stub stub(channel());
    return (stub.*method)(&context, request, &response);
  }

  // As Try(), but throws Failure if the call fails.
  template <typename Stub, typename Request, typename Response>
  Response Call(Method<Stub, Request, Response> method,
                const Request& request) {
    Response response;
    Check(Try(method, request, response));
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
