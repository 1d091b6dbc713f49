#pragma once

#include <functional>
#include <optional>
#include <string>

#include "client/cli/flow/flow.h"
#include "client/cli/flow/script.h"
#include "client/cli/flow/secrets.h"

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
  Variables(Strings values, Secrets& secrets,
            std::function<std::string()> platform);

  std::string Expand(const std::string& text);
  // For a name or a label: the secrets among its scripts' values are masked.
  std::string ExpandToShow(const std::string& text);
  // Every text in it, at any depth.
  Json ExpandAll(Json value);
  std::string RunScript(const std::string& source);

  const std::vector<std::string>& printed() const { return engine_.printed(); }

  // The values of the secret variables that are in scope.
  std::vector<std::string> SecretValues() const;

  std::optional<std::string> copied_text;

 private:
  std::string Evaluate(const std::string& script);

  void Set(Strings values);

  Strings values_;
  Strings secret_outputs_;  // Such as output.token, once it has been used.
  Secrets& secrets_;
  std::function<std::string()> platform_;
  ScriptEngine engine_;
};

}  // namespace uiwire::cli::flow
