#include "service/query/xpath/xpath.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "pugixml.hpp"
#include "service/base/error.h"
#include "service/base/text.h"
#include "service/query/xpath/evaluator.h"

namespace uiwire::service {

namespace {

// The first that no node has. Empty if there is none.
std::string UnknownAttribute(const xpath::Expression& whole) {
  for (std::vector pending = {&whole}; !pending.empty();) {
    const xpath::Expression& part = *pending.back();
    pending.pop_back();
    for (const xpath::Expression& operand : part.operands)
      pending.push_back(&operand);
    for (const xpath::Step& step : part.steps) {
      if (step.axis == xpath::Axis::kAttribute &&
          step.test == xpath::Step::kName && !xpath::IsAttribute(step.name))
        return "@" + step.name;
      if (step.test == xpath::Step::kNothing && step.name == "text")
        return "text()";
      for (const xpath::Expression& predicate : step.predicates)
        pending.push_back(&predicate);
    }
  }
  return "";
}

}  // namespace

absl::StatusOr<XPath> XPath::Compile(const std::string& expression) {
  if (absl::StrContains(expression, '\0')) {
    return absl::InvalidArgumentError("bad XPath: it holds a NUL character");
  }
  // pugixml checks the syntax, the functions and their arguments' types.
  try {
    if (pugi::xpath_query(expression.c_str()).return_type() !=
        pugi::xpath_type_node_set) {
      return absl::InvalidArgumentError(
          "bad XPath: it must select nodes, not compute a value");
    }
  } catch (const pugi::xpath_exception& mistake) {
    const size_t offset =
        std::min<size_t>(mistake.result().offset, expression.size());
    return absl::InvalidArgumentError(absl::StrCat(
        "bad XPath at offset ", offset, ", before `",
        OneLine(expression.substr(offset), 20), "`: ", mistake.what()));
  }
  XPath compiled;
  compiled.expression_ =
      std::make_shared<xpath::Expression>(xpath::Parse(expression));
  // It would never match, and so would pass for an absence.
  if (const std::string name = UnknownAttribute(*compiled.expression_);
      !name.empty())
    return absl::InvalidArgumentError(
        absl::StrCat("bad XPath: no node has ", OneLine(name, 40),
                     "; try @text, @content-desc, @resource-id or @class"));
  return compiled;
}

absl::StatusOr<std::vector<NodeId>> XPath::Select(const Screen& screen) const {
  xpath::Evaluator evaluator(screen);
  const xpath::Value found = evaluator.Evaluate(*expression_, {});
  RETURN_IF_ERROR(evaluator.failure());
  std::vector<NodeId> selected;
  for (const xpath::Item item : std::get<xpath::Items>(found)) {
    // A selected attribute stands for its node.
    if (xpath::NodeOf(item) >= 0) selected.push_back(xpath::NodeOf(item));
  }
  return selected;
}

}  // namespace uiwire::service
