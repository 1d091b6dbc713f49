// Input as Android shell commands, and what their output means. No I/O.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "adb/shell.h"
#include "service/drivers/input.h"

namespace uiwire::service {

// UNSUPPORTED for what the shell cannot do exactly. For OpenApp this is the
// command that needs no activity name.
absl::StatusOr<std::string> InputCommand(const Input& input);

// Exit code 0 proves little, so the words are read too. The error never
// repeats typed text.
absl::Status InterpretInputResult(const Input& input,
                                  const adb::CommandResult& result);

// "The phone could not WHAT", with the reason that its words suggest.
absl::Status CommandFailed(absl::string_view what,
                           const adb::CommandResult& result);

// UNSUPPORTED if `sdk` is known and lower than `oldest`.
absl::Status CheckSdk(int sdk, int oldest);

// The options of `am start` that give the app its extras, and restart it.
std::string LaunchOptions(const input::OpenApp& app);

// Whether a tool's output says that Android refused it.
bool SaysPermissionDenied(absl::string_view words);

// Whether the MOVE_END key, which stops at the end of a line, reaches the end.
bool FitsOnOneLine(absl::string_view text);

}  // namespace uiwire::service
