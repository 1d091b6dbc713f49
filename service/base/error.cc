#include "service/base/error.h"

#include <algorithm>

#include "absl/strings/cord.h"
#include "absl/strings/strip.h"
#include "service/base/text.h"

namespace uiwire::service {
namespace {

using Code = absl::StatusCode;

constexpr char kDetailPayload[] = "type.googleapis.com/uiwire.v1.ErrorDetail";

constexpr char kCausePayload[] = "uiwire/cause";

struct ReasonDefaults {
  v1::Reason reason;
  Code code;
  bool retryable;
  const char* remedy;
};

constexpr ReasonDefaults kReasons[] = {
    {v1::REASON_BACKEND_ERROR, Code::kInternal, false,
     "Check the device with `adb shell`; replug it or restart adb if this "
     "persists."},
    {v1::REASON_INVALID_ARGUMENT, Code::kInvalidArgument, false,
     "Correct the request and send it again."},
    {v1::REASON_AMBIGUOUS_DEVICE, Code::kInvalidArgument, false,
     "Pass one of these names as the serial."},
    {v1::REASON_DEVICE_NOT_FOUND, Code::kNotFound, false,
     "Take a serial from `uiwire devices`. A phone shows there once it is "
     "plugged in with USB debugging on."},
    {v1::REASON_ELEMENT_NOT_FOUND, Code::kNotFound, true,
     "Run `uiwire map` to see what is on screen, or scroll to the element."},
    {v1::REASON_REMOTE_FILE_NOT_FOUND, Code::kNotFound, false,
     "Check the path. For a dump, check that /data/local/tmp on the phone is "
     "writable and not full."},
    {v1::REASON_APP_NOT_FOUND, Code::kNotFound, false,
     "Install the app, or check its name with `adb shell pm list packages`."},
    {v1::REASON_ADB_UNAVAILABLE, Code::kUnavailable, true,
     "Run `adb start-server`, or point uiwired at a running one with "
     "--adb_server."},
    {v1::REASON_DEVICE_OFFLINE, Code::kUnavailable, true,
     "Check the cable or network, or run `adb reconnect offline`."},
    {v1::REASON_UI_HIERARCHY_UNAVAILABLE, Code::kUnavailable, true,
     "Wake the display, let the screen settle, and try again."},
    {v1::REASON_SHUTTING_DOWN, Code::kUnavailable, true,
     "Call again once the service has restarted."},
    {v1::REASON_DEVICE_UNAUTHORIZED, Code::kFailedPrecondition, false,
     "Unlock the phone and accept its USB debugging prompt."},
    {v1::REASON_UIAUTOMATOR_FAILED, Code::kFailedPrecondition, false,
     "Check that `adb shell uiautomator dump` works on this phone."},
    {v1::REASON_AMBIGUOUS_LOCATOR, Code::kFailedPrecondition, false,
     "Use one of the locators listed."},
    {v1::REASON_NOT_ACTIONABLE, Code::kFailedPrecondition, false,
     "Check that the earlier steps leave the element ready."},
    {v1::REASON_STALE_REF, Code::kFailedPrecondition, false,
     "Map the screen again, and use a new ref or the element's locator."},
    {v1::REASON_UNSUPPORTED, Code::kFailedPrecondition, false,
     "Use another driver or device."},
    {v1::REASON_DRIVER_CONFLICT, Code::kFailedPrecondition, true,
     "Leave `driver` unset, or call again when the other calls have ended."},
    {v1::REASON_TIMEOUT, Code::kDeadlineExceeded, true,
     "Raise the timeout if the phone or the app is just slow."},
    {v1::REASON_CANCELLED, Code::kCancelled, false,
     "Call again if the result is still wanted."},
    {v1::REASON_NOT_CONFIRMED, Code::kAborted, false,
     "Read the screen to see what the input did before sending more."},
    {v1::REASON_OUTCOME_UNKNOWN, Code::kAborted, false,
     "Read the screen to learn whether it happened. Do not resend blindly."},
    {v1::REASON_PERMISSION_DENIED, Code::kPermissionDenied, false,
     "Allow it in the phone's developer options or device policy. Xiaomi "
     "phones need `USB debugging (Security settings)`."},
    {v1::REASON_TASK_NOT_FOUND, Code::kNotFound, false,
     "Take the id from `uiwire tasks`. Finished tasks are kept for "
     "--task_retention."},
    {v1::REASON_DEVICE_LEASED, Code::kFailedPrecondition, true,
     "Pass the lease's id if it is yours, or acquire a lease with a wait."},
    {v1::REASON_LEASE_EXPIRED, Code::kFailedPrecondition, false,
     "Acquire a new lease, and renew it before it expires."},
    {v1::REASON_IDEMPOTENCY_CONFLICT, Code::kFailedPrecondition, false,
     "Use a new key for each new request, and the same request for a retry."},
    {v1::REASON_INTERRUPTED, Code::kAborted, false,
     "Read the screen, and start the task again if it is still wanted."},
    {v1::REASON_STORAGE_FAILED, Code::kResourceExhausted, true,
     "Free some space on the disk that holds the service's --state_dir."},
    {v1::REASON_FORBIDDEN, Code::kPermissionDenied, false,
     "Ask the service's operator for a grant that covers it."},
    {v1::REASON_UNAUTHENTICATED, Code::kUnauthenticated, false,
     "Set UIWIRE_TOKEN to a token from the service's operator."},
    {v1::REASON_CONFLICT, Code::kAborted, false,
     "Read the file again, and make the change to what it now holds."},
    {v1::REASON_NODE_UNAVAILABLE, Code::kUnavailable, true,
     "Check uiwired on that node. Retry an action only with its idempotency "
     "key."},
    {v1::REASON_INSTALL_FAILED, Code::kFailedPrecondition, false,
     "Check the APK with `apksigner verify`, and see `uiwire logs --tag "
     "PackageManager`."},
    {v1::REASON_ARTIFACT_NOT_FOUND, Code::kNotFound, false,
     "Take the name from `uiwire tasks show`. The oldest artifacts go past "
     "--max_artifact_bytes."},
    {v1::REASON_RECORDING_CONFLICT, Code::kFailedPrecondition, false,
     "Start one recording at a time, and stop it once."},
    {v1::REASON_TOO_LARGE, Code::kResourceExhausted, false,
     "Ask for less, or raise the limit named."},
    {v1::REASON_OVERLOADED, Code::kResourceExhausted, true,
     "Wait a little and call again."},
};

}  // namespace

void Error::Init(v1::Reason reason, absl::string_view message) {
  const auto* found =
      std::ranges::find(kReasons, reason, &ReasonDefaults::reason);
  if (found == std::end(kReasons)) found = kReasons;
  code_ = found->code;
  message_ = ValidUtf8(message);
  detail_.set_reason(found->reason);
  detail_.set_retryable(found->retryable);
  detail_.set_remedy(found->remedy);
}

Error::Error(const absl::Status& status)
    : code_(status.code()),
      message_(status.message()),
      cause_(CauseOf(status)) {
  const auto payload = status.GetPayload(kDetailPayload);
  if (!payload || !detail_.ParseFromString(std::string(*payload))) {
    Init(v1::REASON_BACKEND_ERROR, status.message());
  }
}

Error& Error::Remedy(absl::string_view remedy) {
  detail_.set_remedy(ValidUtf8(remedy));
  return *this;
}

Error& Error::Retryable(bool retryable) {
  detail_.set_retryable(retryable);
  return *this;
}

Error& Error::Detail(absl::string_view key, const absl::AlphaNum& value) {
  (*detail_.mutable_details())[std::string(key)] = ValidUtf8(value.Piece());
  return *this;
}

Error& Error::Because(Cause cause) {
  cause_ = cause;
  return cause == Cause::kUnreadable ? Detail("unreadable", "true") : *this;
}

Error& Error::Prefix(absl::string_view text) {
  message_.insert(0, ValidUtf8(text));
  return *this;
}

Error& Error::Append(absl::string_view text) {
  message_ += ValidUtf8(text);
  return *this;
}

Error& Error::AfterInput() {
  if (code_ == Code::kUnavailable) code_ = Code::kAborted;
  return Retryable(false).Detail("input_sent", "true");
}

Error::operator absl::Status() const {
  absl::Status status(code_, message_);
  status.SetPayload(kDetailPayload, absl::Cord(detail_.SerializeAsString()));
  if (const char cause = static_cast<char>(cause_))
    status.SetPayload(kCausePayload, absl::Cord(std::string(1, cause)));
  return status;
}

v1::Reason ReasonOf(const absl::Status& status) {
  return status.ok() ? v1::REASON_UNSPECIFIED : Error(status).detail().reason();
}

Cause CauseOf(const absl::Status& status) {
  const auto payload = status.GetPayload(kCausePayload);
  return payload ? static_cast<Cause>((*payload)[0]) : Cause::kOther;
}

bool IsRetryable(const absl::Status& status) {
  return !status.ok() && Error(status).detail().retryable();
}

v1::StatusDetails ToStatusDetails(const absl::Status& failure) {
  const Error error(failure);
  const absl::Status whole = error;
  v1::StatusDetails details;
  details.set_code(static_cast<int>(whole.code()));
  details.set_message(std::string(whole.message()));
  details.add_details()->PackFrom(error.detail());
  return details;
}

absl::Status FromStatusDetails(const v1::StatusDetails& details) {
  absl::Status status(static_cast<Code>(details.code()), details.message());
  for (const auto& packed : details.details())
    status.SetPayload(packed.type_url(), absl::Cord(packed.value()));
  return status;
}

std::string OutcomeName(const absl::Status& status) {
  return status.ok() ? "OK" : BareName(ReasonOf(status));
}

std::string BareName(v1::Reason reason) {
  return std::string(absl::StripPrefix(v1::Reason_Name(reason), "REASON_"));
}

}  // namespace uiwire::service
