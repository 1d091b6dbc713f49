#include "client/cli/session.h"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "absl/random/random.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/cli/print.h"
#include "client/cli/signals.h"

namespace uiwire::cli {

namespace {

// A service that is stopping cancels the calls that it has yet to look at.
bool IsBrokenConnection(const grpc::Status& status) {
  return !GetErrorDetail(status) &&
         (status.error_code() == grpc::StatusCode::UNAVAILABLE ||
          status.error_code() == grpc::StatusCode::CANCELLED);
}

}  // namespace

ExitCode ExitCodeFor(const v1::ErrorDetail& detail) {
  switch (detail.reason()) {
    case v1::REASON_TIMEOUT:
    case v1::REASON_ELEMENT_NOT_FOUND:
      // A screen that was never read must not pass for an absence.
      return detail.details().contains("unreadable") ? kDeviceProblem
                                                     : kNotOnScreen;

    case v1::REASON_INVALID_ARGUMENT:
    case v1::REASON_AMBIGUOUS_DEVICE:
    case v1::REASON_TASK_NOT_FOUND:
    case v1::REASON_ARTIFACT_NOT_FOUND:
      return kBadInput;
    case v1::REASON_SHUTTING_DOWN:
    case v1::REASON_NODE_UNAVAILABLE:
      return kNoService;
    case v1::REASON_DEVICE_NOT_FOUND:
    case v1::REASON_DEVICE_OFFLINE:
    case v1::REASON_DEVICE_UNAUTHORIZED:
    case v1::REASON_ADB_UNAVAILABLE:
    case v1::REASON_UI_HIERARCHY_UNAVAILABLE:
    case v1::REASON_UIAUTOMATOR_FAILED:
    case v1::REASON_PERMISSION_DENIED:
    case v1::REASON_REMOTE_FILE_NOT_FOUND:
    case v1::REASON_BACKEND_ERROR:
      return kDeviceProblem;
    case v1::REASON_AMBIGUOUS_LOCATOR:
    case v1::REASON_NOT_ACTIONABLE:
    case v1::REASON_STALE_REF:
    case v1::REASON_UNSUPPORTED:
    case v1::REASON_DRIVER_CONFLICT:
    case v1::REASON_APP_NOT_FOUND:
    case v1::REASON_DEVICE_LEASED:
    case v1::REASON_LEASE_EXPIRED:
    case v1::REASON_IDEMPOTENCY_CONFLICT:
    case v1::REASON_FORBIDDEN:
    case v1::REASON_UNAUTHENTICATED:
    case v1::REASON_CONFLICT:
    case v1::REASON_INSTALL_FAILED:
    case v1::REASON_RECORDING_CONFLICT:
      return kRefused;
    case v1::REASON_NOT_CONFIRMED:
    case v1::REASON_OUTCOME_UNKNOWN:
    case v1::REASON_INTERRUPTED:
      return kUncertain;
    default:
      return kOtherFailure;
  }
}

grpc::Status StatusWith(grpc::StatusCode code, const std::string& message,
                        const v1::ErrorDetail& detail) {
  v1::StatusDetails envelope;
  envelope.add_details()->PackFrom(detail);
  return {code, message, envelope.SerializeAsString()};
}

std::string Session::NewKey() {
  absl::BitGen random;
  return absl::StrCat(
      absl::Hex(absl::Uniform<uint64_t>(random), absl::kZeroPad16),
      absl::Hex(absl::Uniform<uint64_t>(random), absl::kZeroPad16));
}

void Session::CancelOwnTasks(const std::string& id) const {
  Session other;
  other.channel_ = channel_;
  other.patience = std::chrono::seconds(2);
  // In this order, so that none slips from one state to the other unseen.
  for (const v1::TaskState state :
       {v1::TASK_STATE_QUEUED, v1::TASK_STATE_RUNNING}) {
    v1::ListTasksRequest mine;
    (*mine.mutable_labels())[kOwnTaskLabel] = id;
    mine.set_state(state);
    mine.set_page_size(1000);
    v1::ListTasksResponse found;
    if (!other.Try(&v1::TaskService::Stub::ListTasks, mine, found).ok()) return;
    for (const v1::TaskInfo& task : found.tasks()) {
      v1::CancelTaskRequest cancel;
      cancel.set_task_id(task.task_id());
      v1::CancelTaskResponse cancelled;
      other.Try(&v1::TaskService::Stub::CancelTask, cancel, cancelled);
    }
  }
}

void Session::CancelOnInterrupt(
    const std::string& id,
    google::protobuf::Map<std::string, std::string>& task_labels) {
  task_labels[kOwnTaskLabel] = id;
  channel();
  ExitOnInterrupt([id, session = *this] { session.CancelOwnTasks(id); });
}

const std::shared_ptr<grpc::Channel>& Session::channel() {
  if (channel_ != nullptr) return channel_;
  const auto connected = Connect(address, credentials);
  if (!connected.ok())
    throw Failure(kBadInput, std::string(connected.status().message()));
  return channel_ = *connected;
}

bool Session::uses_default_service() const {
  return !has_address_option &&
         absl::NullSafeStringView(std::getenv("UIWIRE_ADDRESS")).empty() &&
         lease_id.empty() && !credentials.tls && credentials.ca_file.empty() &&
         credentials.cert_file.empty() && credentials.token.empty() &&
         credentials.token_file.empty();
}

bool Session::IsReachable() {
  const auto deadline = std::chrono::system_clock::now() +
                        patience.value_or(std::chrono::hours(1));
  while (true) {
    const grpc_connectivity_state state =
        channel()->GetState(/*try_to_connect=*/true);
    if (state == GRPC_CHANNEL_READY) return true;
    if (state == GRPC_CHANNEL_TRANSIENT_FAILURE ||
        !channel()->WaitForStateChange(state, deadline))
      return false;
  }
}

grpc::Status Session::DoubtIfBroken(const grpc::Status& status,
                                    const std::string& key) {
  if (!IsBrokenConnection(status)) return status;
  v1::ErrorDetail detail;
  detail.set_reason(v1::REASON_OUTCOME_UNKNOWN);
  detail.set_remedy("Once the service answers, run this again with `--key " +
                    key + "`, which repeats nothing.");
  return StatusWith(grpc::StatusCode::ABORTED,
                    "the connection broke (" + status.error_message() +
                        "), so this may have run, or may yet",
                    detail);
}

Session::Diagnosis Session::Diagnose(const grpc::Status& status) const {
  Diagnosis found = {
      .code_name = absl::StatusCodeToString(
          static_cast<absl::StatusCode>(status.error_code())),
      .message = status.error_message(),
      .detail = GetErrorDetail(status).value_or(v1::ErrorDetail())};
  found.exit_code = status.error_code() == grpc::StatusCode::DATA_LOSS
                        ? kDeviceProblem
                        : ExitCodeFor(found.detail);
  if (const auto value = found.detail.details().find("field_value");
      value != found.detail.details().end()) {
    absl::StrAppend(&found.message, "\n  the field holds \"",
                    Printable(value->second), "\"");
  }
  if (IsBrokenConnection(status)) {
    found.exit_code = kNoService;
    found.message = absl::StrCat("no service answers at ", address, " (",
                                 found.message, ")");
    found.detail.set_remedy(kHowToStartService);
  }
  return found;
}

std::string Session::ErrorAsJson(const grpc::Status& status) const {
  const Diagnosis found = Diagnose(status);
  auto error = nlohmann::json::parse(ToJson(found.detail));
  error["code"] = found.code_name;
  error["message"] = found.message;
  return nlohmann::json{{"error", error}}.dump(
      -1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void Session::Check(const grpc::Status& status) const {
  if (status.ok()) return;
  const auto [code_name, message, detail, code] = Diagnose(status);
  const std::string reason(
      absl::StripPrefix(v1::Reason_Name(detail.reason()), "REASON_"));
  if (json) {
    std::cout << ErrorAsJson(status) << "\n";
  } else {
    for (int i = 0; i < detail.completed_size(); ++i) {
      PrintStepLine(detail.step() - detail.completed_size() + i,
                    detail.completed(i));
    }
  }
  throw Failure(
      code,
      absl::StrCat(
          code_name,
          detail.reason() == v1::REASON_UNSPECIFIED || reason == code_name
              ? ""
              : " (" + reason + ")",
          ": ", message, detail.remedy().empty() ? "" : "\n", detail.remedy(),
          evidence == v1::EVIDENCE_UNSPECIFIED || detail.task_id().empty()
              ? ""
              : "\n" + HowToSave(detail.task_id())));
}

void Session::Show(const google::protobuf::Message& message,
                   const std::function<void()>& for_people) const {
  json ? void(std::cout << ToJson(message) << "\n") : for_people();
  FlushOutput();
}

void FlushOutput() {
  // The write that failed may be long past, and its errno with it.
  if (!std::cout.flush())
    throw Failure(kBadInput,
                  "cannot write standard output: its disk is full, or its "
                  "reader has gone");
}

Failure FileFailure(const char* verb, const std::string& path) {
  return {kBadInput,
          absl::StrCat("cannot ", verb, " ", path, ": ", std::strerror(errno))};
}

std::string ReadFile(const std::string& path) {
  std::ostringstream bytes;
  if (path == "-") {
    bytes << std::cin.rdbuf();
    return bytes.str();
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) throw FileFailure("read", path);
  if (std::filesystem::is_directory(path))
    throw Failure(kBadInput, path + " is a folder");
  bytes << file.rdbuf();
  return bytes.str();
}

void WriteFile(const std::string& path, const std::string& bytes) {
  std::ofstream file;
  if (path != "-") file.open(path, std::ios::binary);
  std::ostream& out = path == "-" ? std::cout : file;
  if (!out.write(bytes.data(), bytes.size()).flush())
    throw FileFailure("write", path);
}

}  // namespace uiwire::cli
