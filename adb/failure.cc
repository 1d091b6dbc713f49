#include "adb/failure.h"

#include <string>
#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/match.h"

namespace uiwire::adb {
namespace {

constexpr char kFailurePayload[] = "uiwire.adb/failure";
constexpr char kMayHaveRunPayload[] = "uiwire.adb/may-have-run";

}  // namespace

absl::Status Fail(Failure failure, absl::string_view message) {
  absl::Status status = absl::UnavailableError(message);
  status.SetPayload(kFailurePayload,
                    absl::Cord(std::string(1, static_cast<char>(failure))));
  return status;
}

absl::Status FailFromServer(absl::string_view text) {
  // Prefixes, because the endings differ between adb versions.
  static constexpr std::pair<const char*, Failure> kPrefixes[] = {
      {"device offline", Failure::kDeviceOffline},
      {"device still", Failure::kDeviceOffline},
      {"invalid device state", Failure::kDeviceOffline},
      {"device unauthorized", Failure::kUnauthorized},
      {"insufficient permissions", Failure::kNoUsbPermission},
      {"device not found", Failure::kDeviceNotFound},
      {"device '", Failure::kDeviceNotFound},
      {"no device", Failure::kDeviceNotFound},
      {"closed", Failure::kRefused},
      {"unknown host service", Failure::kRefused},
  };
  const absl::string_view first_line = text.substr(0, text.find('\n'));
  for (const auto& [prefix, failure] : kPrefixes) {
    if (absl::StartsWith(text, prefix)) return Fail(failure, first_line);
  }
  return Fail(Failure::kProtocol, first_line);
}

Failure FailureOf(const absl::Status& status) {
  const auto payload = status.GetPayload(kFailurePayload);
  return payload ? static_cast<Failure>((*payload)[0]) : Failure::kProtocol;
}

absl::Status MarkMayHaveRun(absl::Status status) {
  status.SetPayload(kMayHaveRunPayload, absl::Cord());
  return status;
}

bool MayHaveRun(const absl::Status& status) {
  return status.GetPayload(kMayHaveRunPayload).has_value();
}

}  // namespace uiwire::adb
