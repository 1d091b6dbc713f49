#pragma once

#include <csignal>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tests/sim/rack.h"
#include "uiwire/client.h"

namespace uiwire::service::test {

struct Output {
  int exit_code = 0;
  std::string out;
  std::string err;
};

// Runs a program to its end. `environment` is added to ours.
Output RunProgram(const std::vector<std::string>& argv,
                  const std::string& input = "",
                  const std::vector<std::string>& environment = {});

// A status that carries the call's ErrorDetail as the service's own do.
absl::Status FromGrpc(const grpc::Status& status);

// Polls for something that has no event to wait on. Throws after a minute.
void PollUntil(const std::function<bool()>& holds);

// The real uiwired, on a private adb server and simulated phones.
class Rig {
 public:
  explicit Rig(bool sandbox = true) : rack_({.sandbox = sandbox}) {}

  // Plugs in a phone, and waits for the service, if running, to list it.
  sim::Phone& AddPhone(const sim::PhoneOptions& options = {});
  void AwaitState(const sim::Phone& phone, v1::DeviceState state);

  void StartService(const std::vector<std::string>& flags = {});
  // Returns its exit code.
  int StopService(int signal = SIGTERM);
  std::filesystem::path state_dir() const { return rack_.folder() / "state"; }
  std::string ServiceLog() const;

  // Calls from now on present these.
  void ConnectAs(const Credentials& credentials,
                 const std::string& where = "") {
    channel_ = Connect(where.empty() ? address() : where, credentials).value();
  }

  // The rest of the word that follows `prefix` in the log.
  std::string LoggedAfter(const std::string& prefix) const;

  // A page from --http_listen, after its status code and a space.
  std::string HttpGet(const std::string& path) const;

  // NaN if `series` is not on the metrics page.
  double Metric(const std::string& series) const;

  pid_t service_pid() const { return service_->pid(); }
  bool service_running() const { return service_ != nullptr; }

  sim::Rack& rack() { return rack_; }
  std::string address() const {
    return "unix:" + (rack_.folder() / "uiwire.sock").string();
  }
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Call(
      grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                   Response*),
      const Request& request) {
    grpc::ClientContext context;
    Response response;
    Stub stub(channel_);
    const grpc::Status status = (stub.*method)(&context, request, &response);
    if (!status.ok()) return FromGrpc(status);
    return response;
  }

  absl::StatusOr<v1::WaitResult> Wait(
      const v1::WaitForRequest& request,
      const std::function<void(const v1::WaitProgress&)>& on_progress =
          nullptr);

  // Runs the real `adb shell` on `phone`.
  Output AdbShell(const sim::Phone& phone, const std::string& command) const;

 private:
  sim::Rack rack_;
  std::unique_ptr<sim::Process> service_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace uiwire::service::test
