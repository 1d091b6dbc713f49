#pragma once

#include "service/base/error.h"

// The errors for an element that is not ready for input.
namespace uiwire::service {

inline Error FailedCheck(absl::string_view check, absl::string_view message,
                         absl::string_view remedy) {
  return Error(v1::REASON_NOT_ACTIONABLE, message)
      .Detail("check", check)
      .Remedy(remedy);
}

inline Error NotVisible(absl::string_view message, absl::string_view remedy) {
  return FailedCheck("visible", message, remedy).Because(Cause::kTargetAbsent);
}

inline Error NotStill(absl::string_view message, absl::string_view remedy) {
  return FailedCheck("still", message, remedy).Because(Cause::kMoving);
}

}  // namespace uiwire::service
