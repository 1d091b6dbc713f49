#pragma once

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "service/query/xpath/syntax.h"
#include "service/screen/screen.h"

namespace uiwire::service::xpath {

// The document, an element or an attribute. Items sort in document order.
using Item = int32_t;
inline constexpr Item kDocument = 0;

// The node that `item` is or belongs to. Negative for the document, and for
// <hierarchy> and its attribute.
NodeId NodeOf(Item item);
bool IsAttribute(absl::string_view name);

// A Screen as XPath's data model. It is made from the nodes, so it has one
// dialect and no passwords. Ownership: borrows the screen.
class Tree {
 public:
  explicit Tree(const Screen& screen) : screen_(screen) {}

  // One past the last item.
  Item end() const;
  absl::string_view Name(Item item) const;
  // For name(): an element's class, as in Appium.
  absl::string_view Tag(Item item) const;
  // `buffer` may hold the result.
  absl::string_view Text(Item item, std::string& buffer) const;
  bool Passes(const Step& step, Item item) const;
  // Calls `visit` with each item on the axis, the nearest first.
  void Walk(Axis axis, Item from, absl::FunctionRef<void(Item)> visit) const;

 private:
  NodeId Parent(NodeId id) const;
  NodeId End(NodeId id) const;

  const Screen& screen_;
};

}  // namespace uiwire::service::xpath
