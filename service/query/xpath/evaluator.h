#pragma once

#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "service/query/xpath/tree.h"

namespace uiwire::service::xpath {

// What the values of this thread's evaluation hold.
inline thread_local size_t bytes_in_use = 0;

// NOLINTBEGIN: the standard library chose these names.
template <typename T>
struct CountingAllocator {
  using value_type = T;
  CountingAllocator() = default;
  template <typename Other>
  CountingAllocator(const CountingAllocator<Other>&) {}
  T* allocate(size_t count) {
    bytes_in_use += count * sizeof(T);
    return std::allocator<T>().allocate(count);
  }
  void deallocate(T* memory, size_t count) {
    bytes_in_use -= count * sizeof(T);
    std::allocator<T>().deallocate(memory, count);
  }
  bool operator==(const CountingAllocator&) const = default;
};
// NOLINTEND

using Items = std::vector<Item, CountingAllocator<Item>>;
using String =
    std::basic_string<char, std::char_traits<char>, CountingAllocator<char>>;
// Its Items are in document order, with no repeats.
using Value = std::variant<Items, String, double, bool>;

inline absl::string_view ViewOf(const String& text) {
  return {text.data(), text.size()};
}

// One evaluation on one thread. After a failure it winds down quickly, with
// values that mean nothing.
class Evaluator {
 public:
  static constexpr size_t kMaxBytes = 32 << 20;

  struct Focus {
    Item item = kDocument;
    size_t position = 1;
    size_t size = 1;
  };

  explicit Evaluator(const Screen& screen) : tree_(screen) {}

  Value Evaluate(const Expression& expression, const Focus& focus);
  const absl::Status& failure() const { return failure_; }

 private:
  // Counts work, and returns whether to go on.
  bool Spend(size_t steps);

  Items Select(const Expression& expression, const Focus& focus) {
    return std::get<Items>(Evaluate(expression, focus));
  }
  Items TakeStep(const Step& step, const Items& from);
  void Filter(std::span<const Expression> predicates, Items& items);
  bool Compare(Expression::Kind kind, const Value& a, const Value& b);

  // These are in functions.cc.
  Value Call(const Expression& call, const Focus& focus);
  String TextOf(Item item);
  String ToString(const Value& value);
  double ToNumber(const Value& value);
  static bool ToBoolean(const Value& value);

  const Tree tree_;
  absl::Status failure_;
  size_t steps_since_check_ = 0;
};

}  // namespace uiwire::service::xpath
