#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "client/cli/print.h"
#include "uiwire/client.h"

namespace uiwire::cli {

enum ExitCode : int {
  kOk = 0,
  kNotOnScreen = 1,
  kBadInput = 2,
  kNoService = 3,
  kDeviceProblem = 4,
  kRefused = 5,
  kUncertain = 6,
  kOtherFailure = 7,
};

ExitCode ExitCodeFor(const v1::ErrorDetail& detail);

// An error of our own, in the form of the service's.
grpc::Status StatusWith(grpc::StatusCode code, const std::string& message,
                        const v1::ErrorDetail& detail);

inline constexpr char kHowToStartService[] =
    "Start one with `uiwired`, or say where it is with --address or "
    "UIWIRE_ADDRESS. If it uses TLS, check --tls-ca, --tls-cert and --tls-key.";

// The label by which a command finds its own task.
inline constexpr char kOwnTaskLabel[] = "uiwire.cli";
inline constexpr char kOwnKeyPrefix[] = "uiwire.cli-";

// How to get a task's artifacts.
inline std::string HowToSave(const std::string& task_id) {
  return "For the evidence: uiwire tasks show " + task_id + " --save DIR";
}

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
  bool has_address_option = false;
  Credentials credentials = Credentials::FromEnvironment();
  std::string serial;
  v1::Driver driver = v1::DRIVER_UNSPECIFIED;
  v1::Evidence evidence = v1::EVIDENCE_UNSPECIFIED;
  bool devtools = false;
  bool json = false;
  std::string lease_id;
  std::string key;
  std::map<std::string, std::string> labels;
  std::optional<std::chrono::milliseconds> patience;  // For each unary call.

  // Whether nothing says which service to use, or how.
  bool uses_default_service() const;

  const std::shared_ptr<grpc::Channel>& channel();
  void set_channel(std::shared_ptr<grpc::Channel> channel) {
    channel_ = std::move(channel);
  }

  // Puts the options into whichever of their fields `request` has.
  template <typename Request>
  void Aim(Request& request) {
    constexpr int kLargestReply = 256 << 20;
    if constexpr (requires { request.serial(); }) {
      if (!serial.empty()) request.set_serial(serial);
    }
    if constexpr (requires { request.driver(); }) {
      if (driver != v1::DRIVER_UNSPECIFIED) request.set_driver(driver);
    }
    if constexpr (requires { request.devtools(); }) {
      if (devtools) request.set_devtools(true);
    }
    if constexpr (requires { request.evidence(); }) {
      if (evidence != v1::EVIDENCE_UNSPECIFIED) request.set_evidence(evidence);
    }
    if constexpr (requires { request.max_reply_bytes(); }) {
      if (request.max_reply_bytes() == 0)
        request.set_max_reply_bytes(kLargestReply);
    }
    if constexpr (requires { request.lease_id(); }) {
      if (request.lease_id().empty()) request.set_lease_id(lease_id);
    }
    if constexpr (requires { request.labels(); }) {
      for (const auto& [name, value] : labels)
        (*request.mutable_labels())[name] = value;
    }
    if constexpr (requires { request.idempotency_key(); }) {
      if (!key.empty()) request.set_idempotency_key(key);
      if (request.idempotency_key().empty())
        request.set_idempotency_key(kOwnKeyPrefix + NewKey());
      // The label is part of the request, so one that is run again with our key
      // needs it too.
      if constexpr (requires { request.labels(); }) {
        if (request.idempotency_key().starts_with(kOwnKeyPrefix) &&
            !request.labels().contains(kOwnTaskLabel))
          CancelOnInterrupt(request.idempotency_key(),
                            *request.mutable_labels());
      }
    }
  }

  template <typename Stub, typename Request, typename Response>
  using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&,
                                        Response*);

  template <typename Stub, typename Request, typename Response>
  grpc::Status Try(Method<Stub, Request, Response> method, Request request,
                   Response& response) {
    Aim(request);
    grpc::ClientContext context;
    if (patience) {
      context.set_deadline(std::chrono::system_clock::now() + *patience);
      context.set_wait_for_ready(true);
    }
    Stub stub(channel());
    if constexpr (requires {
                    request.serial();
                    request.idempotency_key();
                  }) {
      if (IsReachable())
        return DoubtIfBroken((stub.*method)(&context, request, &response),
                             request.idempotency_key());
    }
    return (stub.*method)(&context, request, &response);
  }

  // As Try(), but throws Failure if the call fails.
  template <typename Stub, typename Request, typename Response>
  Response Call(Method<Stub, Request, Response> method,
                const Request& request) {
    Response response;
    Check(Try(method, request, response));
    if constexpr (requires { response.unreachable_nodes(); }) {
      for (const std::string& node : response.unreachable_nodes())
        WarnOfSilentNode(node);
    }
    return response;
  }

  // Calls `on_event` with each message of a stream, and throws Failure if it
  // fails.
  template <typename Stub, typename Request, typename Event, typename OnEvent>
  void Follow(std::unique_ptr<grpc::ClientReader<Event>> (Stub::*method)(
                  grpc::ClientContext*, const Request&),
              Request request, OnEvent on_event,
              bool waits_for_service = false) {
    Aim(request);
    grpc::ClientContext context;
    context.set_wait_for_ready(waits_for_service);
    Stub stub(channel());
    const auto stream = (stub.*method)(&context, request);
    for (Event event; stream->Read(&event);) {
      if constexpr (std::is_same_v<Event, v1::WatchDevicesResponse>) {
        if (event.has_unreachable_node() && !json) {
          WarnOfSilentNode(event.unreachable_node());
          continue;
        }
      }
      on_event(event);
    }
    Check(stream->Finish());
  }

  static std::string NewKey();

  // Cancels the live tasks whose kOwnTaskLabel is `id`, as far as the service
  // answers.
  void CancelOwnTasks(const std::string& id) const;

  // Throws Failure for an error. With --json, prints it as JSON first.
  void Check(const grpc::Status& status) const;

  // `{"error": {...}}`, on one line.
  std::string ErrorAsJson(const grpc::Status& status) const;

  // Prints `message` as JSON with --json, and otherwise calls `for_people`.
  void Show(const google::protobuf::Message& message,
            const std::function<void()>& for_people) const;

 private:
  struct Diagnosis {
    std::string code_name;
    std::string message;
    v1::ErrorDetail detail;
    ExitCode exit_code = kOtherFailure;
  };

  Diagnosis Diagnose(const grpc::Status& status) const;

  // Connects first, to tell a call that never left from one whose reply was
  // lost.
  bool IsReachable();
  // Makes a broken connection OUTCOME_UNKNOWN, with the key to try again with.
  static grpc::Status DoubtIfBroken(const grpc::Status& status,
                                    const std::string& key);

  // A keyed task outlives its call, so Ctrl-C has to find it and cancel it.
  void CancelOnInterrupt(
      const std::string& id,
      google::protobuf::Map<std::string, std::string>& task_labels);

  std::shared_ptr<grpc::Channel> channel_;
};

// "cannot VERB PATH", with the cause from errno.
Failure FileFailure(const char* verb, const std::string& path);

// Throws Failure if anything so far could not be written to standard output.
void FlushOutput();

// The whole of a file, or of standard input for "-".
std::string ReadFile(const std::string& path);
// Standard output for "-".
void WriteFile(const std::string& path, const std::string& bytes);

}  // namespace uiwire::cli
