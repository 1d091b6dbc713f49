#pragma once

#include <map>
#include <mutex>
#include <ostream>
#include <string>

#include "client/cli/flow/results.h"
#include "client/cli/flow/secrets.h"

namespace uiwire::cli::flow {

// A run's progress: a line for each step that has ended. On
// a terminal, the steps that are under way stand below those. Threads: any.
class Console {
 public:
  // With `names_flows`, each line says which flow it is from.
  Console(std::ostream& out, bool is_terminal, const Secrets& secrets,
          bool names_flows);

  void FlowStarted(const FlowResult& flow);
  void StepStarted(const FlowResult& flow, const StepResult& step);
  // A block has begun to run the steps inside it.
  void BlockEntered(const FlowResult& flow, const StepResult& step);
  void StepEnded(const FlowResult& flow, const StepResult& step);
  void FlowEnded(const FlowResult& flow);
  void Say(const std::string& text);

 private:
  std::string StepLine(const FlowResult& flow, const StepResult& step,
                       const std::string& mark) const;
  std::string Mark(Outcome outcome) const;
  // Prints `lines`, and sets or, if it is empty, drops that phone's live line.
  void Update(const std::string& lines, const std::string& serial,
              const std::string& live);

  std::ostream& out_;
  const bool is_terminal_;
  const Secrets& secrets_;
  const bool names_flows_;
  std::mutex mutex_;
  std::map<std::string, std::string> live_;
  size_t live_lines_shown_ = 0;
};

}  // namespace uiwire::cli::flow
