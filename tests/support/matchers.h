#pragma once

#include <string>

#include "absl/strings/match.h"
#include "gmock/gmock.h"
#include "service/base/error.h"
#include "service/drivers/real_time.h"
#include "tests/support/proto.h"

namespace uiwire::service::test {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::StartsWith;

inline const absl::Status& StatusOf(const absl::Status& status) {
  return status;
}
template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

template <typename Result>
v1::ErrorDetail DetailOf(const Result& result) {
  return Error(StatusOf(result)).detail();
}

MATCHER(IsOk, "") {
  *result_listener << StatusOf(arg).message();
  return StatusOf(arg).ok();
}

// Every error must also say what to do about it.
MATCHER_P2(FailsWith, reason, words,
           "fails with " + BareName(reason) + " and says `" + words + "`") {
  const absl::Status& status = StatusOf(arg);
  *result_listener << BareName(ReasonOf(status)) << ": " << status.message();
  return ReasonOf(status) == reason &&
         absl::StrContains(status.message(), words) &&
         !DetailOf(status).remedy().empty();
}

// The value, or an exception that fails the test with the error.
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok())
    throw std::runtime_error(std::string(result.status().message()));
  return *std::move(result);
}

}  // namespace uiwire::service::test
