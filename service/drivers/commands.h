#pragma once

#include <string>

#include "service/drivers/confirmation.h"
#include "uiwire/v1/command.pb.h"

namespace uiwire::service {

// Where a command starts, unless it is told.
inline constexpr char kScratchFolder[] = "/data/local/tmp";

struct ShellCommand {
  std::string source;
  std::string folder;
  size_t max_output_bytes = 0;
};

// Runs the operator's and the callers' own commands.
class Commands {
 public:
  static constexpr char kName[] = "shell";

  virtual ~Commands() = default;

  // Whether the screen cannot be read while it runs.
  virtual bool NeedsAutomation(const std::string& source) const = 0;
  // Fills in `result` even if it fails, with the output so far. What is still
  // running when the session ends is killed.
  virtual absl::Status Run(const ShellCommand& command, const Gate& gate,
                           v1::CommandResult& result) = 0;
};

}  // namespace uiwire::service
