// Input as Android shell commands, and what their output means. No I/O.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "adb/shell.h"
#include "service/drivers/input.h"

namespace uiwire::service {

// UNSUPPORTED for what the shell cannot do exactly.
absl::StatusOr<std::string> InputCommand(const Input& input);

// Exit code 0 proves little, so the words are read too. The error repeats them
// if it `may_quote`, which it may not after typed text.
absl::Status InterpretInputResult(const adb::CommandResult& result,
                                  bool may_quote = true);

// Whether the MOVE_END key, which stops at the end of a line, reaches the end.
bool FitsOnOneLine(absl::string_view text);

}  // namespace uiwire::service
