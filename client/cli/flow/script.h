// JavaScript, on Duktape. Debian's build of it cannot be interrupted, so
// scripts run in a child process, which an alarm can end.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "client/cli/flow/flow.h"

namespace uiwire::cli::flow {

// The hidden subcommand of `uiwire flow` that is that process.
inline constexpr char kScriptHostCommand[] = "script-host";
inline constexpr int kScriptSeconds = 5;

struct SyntaxError {
  std::string message;
  int line = 1;
};

// Compiles `source`, and runs nothing.
std::optional<SyntaxError> FindSyntaxError(const std::string& source);

// Answers each line of JSON on standard input with one on standard output.
void RunScriptHost();

// The scripts of one run of a flow, which share `output`.
class ScriptEngine {
 public:
  ScriptEngine() = default;
  ScriptEngine(const ScriptEngine&) = delete;
  ScriptEngine& operator=(const ScriptEngine&) = delete;
  ~ScriptEngine() { Stop(); }

  // The value of the last statement, as text. Throws StepFailure.
  std::string Run(const std::string& source, const Strings& variables,
                  const Json& maestro);

  bool started() const { return host_ != 0; }
  // What console.log has been given.
  const std::vector<std::string>& printed() const { return printed_; }

 private:
  void Start();
  int Stop();  // Returns the host's wait status.

  pid_t host_ = 0;
  int socket_ = -1;
  std::vector<std::string> printed_;
};

}  // namespace uiwire::cli::flow
