#pragma once

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "uiwire/v1/error.pb.h"

namespace uiwire::service {

// What the service's own code may need to know of a failure, beyond its reason.
// It is not sent to callers.
enum class Cause : char {
  kOther,
  kUnreadable,    // The screen could not show whether the target is there.
  kTargetAbsent,  // A readable screen did not show the target.
  kMoving,        // The target has not yet been seen at rest.
  kPermanent,     // Trying again cannot cure it.
  kBooting,  // The device may be able to do it once it has finished starting.
};

// Builds an absl::Status that carries a v1::ErrorDetail. The reason decides the
// code, and the defaults for `retryable` and the remedy.
class Error {
 public:
  template <typename... Parts>
  explicit Error(v1::Reason reason, const Parts&... message) {
    Init(reason, absl::StrCat(message...));
  }
  // Reopens `status` for changes. One with no detail is a BACKEND_ERROR.
  explicit Error(const absl::Status& status);

  Error& Remedy(absl::string_view remedy);
  Error& Retryable(bool retryable);
  Error& Detail(absl::string_view key, const absl::AlphaNum& value);
  Error& Because(Cause cause);
  Error& Prefix(absl::string_view text);
  Error& Append(absl::string_view text);
  // Proxies and clients retry UNAVAILABLE by themselves, so once input has
  // been sent it becomes ABORTED, and nothing is retryable.
  Error& AfterInput();

  const v1::ErrorDetail& detail() const { return detail_; }
  v1::ErrorDetail& detail() { return detail_; }

  operator absl::Status() const;  // NOLINT(google-explicit-constructor)

 private:
  void Init(v1::Reason reason, absl::string_view message);

  absl::StatusCode code_;
  std::string message_;
  v1::ErrorDetail detail_;
  Cause cause_ = Cause::kOther;
};

// INVALID_ARGUMENT, as "FIELD: problem".
template <typename... Parts>
Error InvalidField(absl::string_view field, const Parts&... problem) {
  return Error(v1::REASON_INVALID_ARGUMENT, field, ": ", problem...)
      .Detail("field", field);
}

inline absl::Status ShuttingDown() {
  return Error(v1::REASON_SHUTTING_DOWN, "the service is shutting down");
}

v1::Reason ReasonOf(const absl::Status& status);
Cause CauseOf(const absl::Status& status);
bool IsRetryable(const absl::Status& status);

// An error as a message, and back.
v1::StatusDetails ToStatusDetails(const absl::Status& failure);
absl::Status FromStatusDetails(const v1::StatusDetails& details);

// "TIMEOUT" for REASON_TIMEOUT.
std::string BareName(v1::Reason reason);

// "OK", or the bare name of its reason.
std::string OutcomeName(const absl::Status& status);

}  // namespace uiwire::service

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status failed_ = (expression); !failed_.ok()) return failed_; \
  } while (false)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define UIWIRE_JOIN_TOKENS(a, b) a##b
#define UIWIRE_JOIN(a, b) UIWIRE_JOIN_TOKENS(a, b)
#define UIWIRE_ASSIGN_OR_RETURN(result, target, ...)   \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
#define ASSIGN_OR_RETURN(target, ...)                                \
  UIWIRE_ASSIGN_OR_RETURN(UIWIRE_JOIN(result_, __COUNTER__), target, \
                          __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
