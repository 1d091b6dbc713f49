#include "service/calls/shell_session.h"

#include "absl/strings/numbers.h"
#include "service/drivers/adb_error.h"

namespace uiwire::service {

absl::StatusOr<adb::CommandResult> ShellSession::Query(
    absl::string_view command) const {
  absl::StatusOr<adb::CommandResult> result =
      adb::Shell(transport).RunAlone(command, deadline);
  if (!result.ok()) return FromAdb(result.status());
  return result;
}

absl::StatusOr<adb::CommandResult> ShellSession::Execute(
    absl::string_view command) const {
  RETURN_IF_ERROR(gate());
  absl::StatusOr<adb::CommandResult> result =
      adb::Shell(transport).RunAlone(command, deadline);
  if (!result.ok()) return FromAdbInput(result.status());
  return result;
}

absl::StatusOr<int> ShellSession::Sdk() const {
  ASSIGN_OR_RETURN(const adb::CommandResult result,
                   Query("getprop ro.build.version.sdk"));
  int sdk = 0;
  return absl::SimpleAtoi(result.out, &sdk) ? sdk : 0;
}

}  // namespace uiwire::service
