#include "service/query/xpath/syntax.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace uiwire::service::xpath {
namespace {

constexpr absl::string_view kAxisNames[] = {"ancestor",   "ancestor-or-self",
                                            "preceding",  "preceding-sibling",
                                            "attribute",  "child",
                                            "descendant", "descendant-or-self",
                                            "following",  "following-sibling",
                                            "namespace",  "parent",
                                            "self"};

struct Operator {
  absl::string_view token;
  int precedence;
};
// In the order of Expression::Kind.
constexpr Operator kOperators[] = {
    {"or", 1}, {"and", 2}, {"=", 3},   {"!=", 3}, {"<=", 4},
    {"<", 4},  {">=", 4},  {">", 4},   {"+", 5},  {"-", 5},
    {"*", 6},  {"div", 6}, {"mod", 6}, {"|", 7}};

// WebDriverAgent's names, which Appium's users know.
constexpr std::pair<absl::string_view, const char*> kIosAttributes[] = {
    {"name", "resource-id"},
    {"label", "content-desc"},
    {"value", "text"},
    {"type", "class"}};

bool StartsName(char c) {
  return absl::ascii_isalpha(c) || c == '_' || (c & 0x80) != 0;
}
bool ContinuesName(char c) {
  return StartsName(c) || absl::ascii_isdigit(c) || c == '-' || c == '.';
}

Expression Join(Expression::Kind kind, Expression first) {
  Expression joined = {kind};
  joined.operands.push_back(std::move(first));
  return joined;
}

class Parser {
 public:
  explicit Parser(absl::string_view text) : rest_(text) {}

  Expression Binary(int least_precedence = 0) {
    Expression left = Take("-") ? Join(Expression::kNegate, Binary(7)) : Path();
    while (const Operator* next = TakeOperator(least_precedence)) {
      left = Join(static_cast<Expression::Kind>(next - kOperators),
                  std::move(left));
      left.operands.push_back(Binary(next->precedence + 1));
    }
    return left;
  }

 private:
  char Peek() {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return rest_.empty() ? '\0' : rest_[0];
  }

  bool Take(absl::string_view token) {
    Peek();
    return absl::ConsumePrefix(&rest_, token);
  }

  template <typename Test>
  std::string TakeWhile(Test test) {
    std::string taken(rest_.begin(), std::ranges::find_if_not(rest_, test));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string TakeName() {
    return StartsName(Peek()) ? TakeWhile(ContinuesName) : "";
  }

  std::string TakeLiteral() {
    const char quote = Peek();
    rest_.remove_prefix(1);
    std::string text = TakeWhile([&](char c) { return c != quote; });
    rest_.remove_prefix(1);
    return text;
  }

  const Operator* TakeOperator(int least_precedence) {
    for (const Operator& candidate : kOperators) {
      if (candidate.precedence >= least_precedence && Take(candidate.token))
        return &candidate;
    }
    return nullptr;
  }

  bool AtLiteral() { return Peek() == '"' || Peek() == '\''; }
  bool AtNumber() {
    return absl::ascii_isdigit(Peek()) ||
           (Peek() == '.' && rest_.size() > 1 && absl::ascii_isdigit(rest_[1]));
  }
  bool AtCall() const {
    Parser ahead = *this;
    const std::string name = ahead.TakeName();
    return !name.empty() && ahead.Take("(") && name != "node" &&
           name != "text" && name != "comment" &&
           name != "processing-instruction";
  }
  bool AtStep() {
    return StartsName(Peek()) || Peek() == '*' || Peek() == '@' ||
           Peek() == '.';
  }

  Expression Primary() {
    if (AtLiteral())
      return {.kind = Expression::kString, .text = TakeLiteral()};
    if (AtNumber()) {
      const std::string digits =
          TakeWhile([](char c) { return absl::ascii_isdigit(c) || c == '.'; });
      return {.kind = Expression::kNumber,
              .number = std::strtod(digits.c_str(), nullptr)};
    }
    Expression call = {.kind = Expression::kCall, .text = TakeName()};
    Take("(");
    if (!Take(")")) {
      do {
        call.operands.push_back(Binary());
      } while (Take(","));
      Take(")");
    }
    // With no name, the parentheses only group.
    return call.text.empty() ? std::move(call.operands[0]) : std::move(call);
  }

  void TakePredicates(std::vector<Expression>& predicates) {
    for (; Take("["); Take("]")) predicates.push_back(Binary());
  }

  Step TakeStep() {
    if (Take("..")) return {Axis::kParent};
    if (Take(".")) return {Axis::kSelf};
    Step step = {Take("@") ? Axis::kAttribute : Axis::kChild, Step::kName,
                 TakeName()};
    if (Take("::")) {
      step.axis = static_cast<Axis>(std::ranges::find(kAxisNames, step.name) -
                                    kAxisNames);
      step.name = TakeName();
    }
    if (step.name.empty() && Take("*")) {
      step.test = Step::kAnyName;
    } else if (Take(":")) {
      if (!Take("*")) TakeWhile(ContinuesName);
      step.test = Step::kNothing;
    } else if (Take("(")) {
      if (AtLiteral()) TakeLiteral();
      Take(")");
      step.test = step.name == "node" ? Step::kAnything : Step::kNothing;
    }
    for (const auto& [ios, ours] : kIosAttributes) {
      if (step.axis == Axis::kAttribute && step.name == ios) step.name = ours;
    }
    TakePredicates(step.predicates);
    return step;
  }

  Expression Path() {
    Expression path;
    if (AtLiteral() || AtNumber() || Peek() == '(' || AtCall()) {
      Expression start = Primary();
      if (Peek() == '[') {
        start = Join(Expression::kFilter, std::move(start));
        TakePredicates(start.operands);
      }
      if (Peek() != '/') return start;
      path = Join(Expression::kPath, std::move(start));
    } else if (Peek() == '/') {
      path = Join(Expression::kPath, {Expression::kRoot});
    } else {
      path = Join(Expression::kPath, {Expression::kContext});
      path.steps.push_back(TakeStep());
    }
    while (Peek() == '/') {
      Take("//") ? path.steps.push_back({Axis::kDescendantOrSelf})
                 : rest_.remove_prefix(1);
      if (!AtStep()) break;
      path.steps.push_back(TakeStep());
    }
    return path;
  }

  absl::string_view rest_;
};

}  // namespace

Expression Parse(absl::string_view text) { return Parser(text).Binary(); }

}  // namespace uiwire::service::xpath
