#pragma once

#include <functional>
#include <optional>
#include <string>

#include "client/cli/flow/flow.h"
#include "client/cli/flow/script.h"

namespace uiwire::cli::flow {

// What `${...}` sees during one run of a flow. Its calls throw StepFailure.
class Variables {
 public:
  // Adds variables for as long as it exists. Their values see the outer
  // variables, and not each other.
  class Scope {
   public:
    Scope(Variables& variables, const Strings& added);
    ~Scope() { variables_.values_ = std::move(outer_); }

   private:
    Variables& variables_;
    Strings outer_;
  };

  // `platform` is asked only if a script runs.
  Variables(Strings values, std::function<std::string()> platform)
      : values_(std::move(values)), platform_(std::move(platform)) {}

  std::string Expand(const std::string& text);
  // Every text in it, at any depth.
  Json ExpandAll(Json value);
  std::string RunScript(const std::string& source);

  const std::vector<std::string>& printed() const { return engine_.printed(); }

  std::optional<std::string> copied_text;

 private:
  std::string Evaluate(const std::string& script);

  Strings values_;
  std::function<std::string()> platform_;
  ScriptEngine engine_;
};

}  // namespace uiwire::cli::flow
