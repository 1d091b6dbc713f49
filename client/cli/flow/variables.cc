#include "client/cli/flow/variables.h"

#include "absl/strings/str_cat.h"
#include "client/cli/flow/step_failure.h"
#include "client/cli/flow/values.h"
#include "re2/re2.h"

namespace uiwire::cli::flow {

Variables::Scope::Scope(Variables& variables, const Strings& added)
    : variables_(variables), outer_(variables.values_) {
  Strings inner = outer_;
  for (const auto& [name, value] : added) inner[name] = variables.Expand(value);
  variables.Set(std::move(inner));
}

Variables::Variables(Strings values, Secrets& secrets,
                     std::function<std::string()> platform)
    : secrets_(secrets), platform_(std::move(platform)) {
  Set(std::move(values));
}

void Variables::Set(Strings values) {
  values_ = std::move(values);
  for (const std::string& secret : SecretValues()) secrets_.Add(secret);
}

std::vector<std::string> Variables::SecretValues() const {
  std::vector<std::string> found;
  for (const Strings* all : {&values_, &secret_outputs_}) {
    for (const auto& [name, value] : *all) {
      if (NamesASecret(name)) found.push_back(value);
    }
  }
  return found;
}

std::string Variables::ExpandToShow(const std::string& text) {
  std::string expanded;
  for (const Piece& piece : SplitAtScripts(text))
    expanded += piece.is_script ? secrets_.CleanOutput(Evaluate(piece.text))
                                : piece.text;
  return expanded;
}

std::string Variables::Expand(const std::string& text) {
  std::string expanded;
  for (const Piece& piece : SplitAtScripts(text))
    expanded += piece.is_script ? Evaluate(piece.text) : piece.text;
  return expanded;
}

Json Variables::ExpandAll(Json value) {
  if (value.is_string()) return Expand(value);
  if (!value.is_structured()) return value;
  for (Json& part : value) part = ExpandAll(std::move(part));
  return value;
}

std::string Variables::RunScript(const std::string& source) {
  return engine_.Run(
      source, values_,
      {{"platform", platform_()},
       {"copiedText", copied_text ? Json(*copied_text) : Json()}});
}

std::string Variables::Evaluate(const std::string& script) {
  const std::optional<std::string> name = BareVariable(script);
  if (!name) {
    std::string value = RunScript(script);
    static const RE2& output = *new RE2(R"(\s*output(?:\.\w+)+\s*)");
    if (RE2::FullMatch(script, output) && NamesASecret(script))
      secrets_.Add(secret_outputs_[script] = value);
    return value;
  }
  if (const auto found = values_.find(*name); found != values_.end())
    return found->second;
  // An earlier script may have set it.
  if (engine_.started() && RunScript("typeof " + *name) != "undefined")
    return RunScript(*name);
  StepFailure unset =
      StepFailure::Fatal("the variable " + *name + " is not set");
  unset.detail.set_remedy(absl::StrCat("Pass it with -e ", *name,
                                       "=VALUE, or give it a default, as in ${",
                                       *name, " || ''}."));
  throw unset;
}

}  // namespace uiwire::cli::flow
