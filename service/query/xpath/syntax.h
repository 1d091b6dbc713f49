// The syntax tree of an XPath 1.0 expression.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace uiwire::service::xpath {

enum class Axis {
  // These four count positions backwards.
  kAncestor,
  kAncestorOrSelf,
  kPreceding,
  kPrecedingSibling,
  kAttribute,
  kChild,
  kDescendant,
  kDescendantOrSelf,
  kFollowing,
  kFollowingSibling,
  kNamespace,
  kParent,
  kSelf,
};

struct Expression;

struct Step {
  // A screen has no text, comments or prefixes, so a test for them is kNothing.
  enum Test { kAnything, kAnyName, kName, kNothing };

  Axis axis = Axis::kChild;
  Test test = kAnything;
  std::string name;
  std::vector<Expression> predicates;
};

struct Expression {
  enum Kind {
    kOr,
    kAnd,
    kEqual,
    kNotEqual,
    kLessOrEqual,
    kLess,
    kGreaterOrEqual,
    kGreater,
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kModulo,
    kUnion,
    kNegate,
    kString,
    kNumber,
    kCall,  // Of the function `text`.
    kRoot,
    kContext,
    kFilter,  // The first operand, with the rest as predicates.
    kPath,    // `steps`, from the operand.
  };

  Kind kind = kContext;
  std::vector<Expression> operands;
  std::string text;
  double number = 0;
  std::vector<Step> steps;
};

// `text` must be valid XPath.
Expression Parse(absl::string_view text);

}  // namespace uiwire::service::xpath
