#include "service/query/xpath/evaluator.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "service/base/error.h"
#include "service/base/stop_check.h"

namespace uiwire::service::xpath {
namespace {

void SortAndDropRepeats(Items& items) {
  if (!std::ranges::is_sorted(items)) std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

double Calculate(Expression::Kind kind, double a, double b) {
  if (kind == Expression::kAdd) return a + b;
  if (kind == Expression::kSubtract) return a - b;
  if (kind == Expression::kMultiply) return a * b;
  return kind == Expression::kDivide ? a / b : std::fmod(a, b);
}

}  // namespace

bool Evaluator::Spend(size_t steps) {
  if (!failure_.ok()) return false;
  steps_since_check_ += steps;
  if (bytes_in_use > kMaxBytes) {
    failure_ = Error(v1::REASON_TOO_LARGE, "the XPath needs over ",
                     kMaxBytes >> 20, " MiB on this screen")
                   .Remedy("Simplify the XPath, or use other criteria.");
  } else if (steps_since_check_ > 20'000) {
    steps_since_check_ = 0;
    failure_ = CheckStop();
  }
  return failure_.ok();
}

Value Evaluator::Evaluate(const Expression& expression, const Focus& focus) {
  if (!Spend(1 + expression.text.size())) return Items();
  const std::vector<Expression>& operands = expression.operands;
  const auto operand = [&](int index) {
    return Evaluate(operands[index], focus);
  };
  switch (expression.kind) {
    case Expression::kOr:
      return ToBoolean(operand(0)) || ToBoolean(operand(1));
    case Expression::kAnd:
      return ToBoolean(operand(0)) && ToBoolean(operand(1));
    case Expression::kEqual:
    case Expression::kNotEqual:
    case Expression::kLessOrEqual:
    case Expression::kLess:
    case Expression::kGreaterOrEqual:
    case Expression::kGreater:
      return Compare(expression.kind, operand(0), operand(1));
    case Expression::kAdd:
    case Expression::kSubtract:
    case Expression::kMultiply:
    case Expression::kDivide:
    case Expression::kModulo:
      return Calculate(expression.kind, ToNumber(operand(0)),
                       ToNumber(operand(1)));
    case Expression::kNegate:
      return -ToNumber(operand(0));
    case Expression::kUnion: {
      Items both;
      std::ranges::set_union(Select(operands[0], focus),
                             Select(operands[1], focus),
                             std::back_inserter(both));
      Spend(both.size());
      return both;
    }
    case Expression::kString:
      return String(expression.text.data(), expression.text.size());
    case Expression::kNumber:
      return expression.number;
    case Expression::kCall:
      return Call(expression, focus);
    case Expression::kRoot:
      return Items{kDocument};
    case Expression::kContext:
      return Items{focus.item};
    case Expression::kFilter:
    case Expression::kPath:
      break;
  }
  Items items = Select(operands[0], focus);
  Filter(std::span(operands).subspan(1), items);
  for (const Step& step : expression.steps) items = TakeStep(step, items);
  return items;
}

Items Evaluator::TakeStep(const Step& step, const Items& from) {
  // Other axes reach one item from many, and repeats would fill the memory.
  const bool may_repeat = from.size() > 1 && step.axis != Axis::kAttribute &&
                          step.axis != Axis::kChild &&
                          step.axis != Axis::kSelf &&
                          step.axis != Axis::kParent;
  std::vector<bool, CountingAllocator<bool>> seen(may_repeat ? tree_.end() : 0);
  Spend(seen.size() / 512);
  Items reached;
  Items near;
  for (const Item start : from) {
    near.clear();
    size_t visited = 1;
    tree_.Walk(step.axis, start, [&](Item item) {
      ++visited;
      if (tree_.Passes(step, item)) near.push_back(item);
    });
    if (!Spend(visited)) return {};
    Filter(step.predicates, near);
    if (step.axis <= Axis::kPrecedingSibling) std::ranges::reverse(near);
    for (const Item item : near) {
      if (may_repeat && seen[item]) continue;
      if (may_repeat) seen[item] = true;
      reached.push_back(item);
    }
  }
  SortAndDropRepeats(reached);
  return reached;
}

void Evaluator::Filter(std::span<const Expression> predicates, Items& items) {
  for (const Expression& predicate : predicates) {
    size_t kept = 0;
    for (size_t i = 0; i < items.size() && failure_.ok(); ++i) {
      const Value value = Evaluate(predicate, {items[i], i + 1, items.size()});
      const double* position = std::get_if<double>(&value);
      if (position ? *position == static_cast<double>(i + 1) : ToBoolean(value))
        items[kept++] = items[i];
    }
    items.resize(kept);
  }
}

bool Evaluator::Compare(Expression::Kind kind, const Value& a, const Value& b) {
  const auto either_is = [&](auto sample) {
    return std::holds_alternative<decltype(sample)>(a) ||
           std::holds_alternative<decltype(sample)>(b);
  };
  const bool is_equality =
      kind == Expression::kEqual || kind == Expression::kNotEqual;
  // A set compares as its members do, except that it equals a boolean as a
  // whole.
  if (const Items* items = std::get_if<Items>(&a)) {
    if (is_equality && either_is(true)) return Compare(kind, ToBoolean(a), b);
    return std::ranges::any_of(*items, [&](Item item) {
      return !Spend(1) || Compare(kind, TextOf(item), b);
    });
  }
  if (const Items* items = std::get_if<Items>(&b)) {
    if (is_equality && either_is(true)) return Compare(kind, a, ToBoolean(b));
    return std::ranges::any_of(*items, [&](Item item) {
      return !Spend(1) || Compare(kind, a, TextOf(item));
    });
  }
  if (is_equality) {
    const bool equal = either_is(true) ? ToBoolean(a) == ToBoolean(b)
                       : either_is(0.0)
                           ? ToNumber(a) == ToNumber(b)
                           : std::get<String>(a) == std::get<String>(b);
    return equal == (kind == Expression::kEqual);
  }
  const double x = ToNumber(a);
  const double y = ToNumber(b);
  if (kind == Expression::kLess) return x < y;
  if (kind == Expression::kGreater) return x > y;
  return kind == Expression::kLessOrEqual ? x <= y : x >= y;
}

}  // namespace uiwire::service::xpath
