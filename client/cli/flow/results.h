// What a run did. Its texts may hold secrets: see Secrets::Clean().
#pragma once

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "client/cli/flow/flow.h"

namespace uiwire::cli::flow {

enum class Outcome { kPassed, kWarned, kSkipped, kFailed };

struct StepResult {
  std::string title;
  std::string where;
  int depth = 0;
  Outcome outcome = Outcome::kPassed;
  double seconds = 0;
  std::vector<std::string> notes;
};

// The phone just after a failure. A part that could not be had is empty.
struct Evidence {
  std::string jpeg;
  std::string tree;
  std::string log;
};

struct FlowResult {
  FlowPtr flow;
  std::string name;
  Strings properties;
  std::string serial;  // Empty if it never started.
  // Skipped if it never started, or was interrupted.
  Outcome outcome = Outcome::kSkipped;
  std::string message;  // Why it did not pass.
  absl::Time started;
  double seconds = 0;
  std::vector<StepResult> steps;
  std::vector<std::string> printed;
  Evidence evidence;
  std::vector<std::string> videos;  // Their paths.

  bool passed() const {
    return outcome == Outcome::kPassed || outcome == Outcome::kWarned;
  }
};

struct SuiteResult {
  std::string name;
  absl::Time started;
  double seconds = 0;
  std::vector<FlowResult> flows;

  // "3 passed, 1 failed, in 12.3s".
  std::string Summary() const;
};

std::string FormatSeconds(double seconds);

}  // namespace uiwire::cli::flow
