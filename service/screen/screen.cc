#include "service/screen/screen.h"

#include <algorithm>
#include <ranges>
#include <tuple>

namespace uiwire::service {

bool ShowSameApps(const Screen& a, const Screen& b) {
  if (&a == &b) return true;
  const auto is_app = [](const Node& node) { return node.in_front; };
  // With nothing to leave out, any difference in the documents counts.
  if (std::ranges::all_of(a.nodes(), is_app) ||
      std::ranges::all_of(b.nodes(), is_app))
    return false;
  const auto state = [](const Node& n) {
    return std::tie(n.text, n.content_desc, n.resource_id, n.class_name,
                    n.bounds, n.visible, n.enabled, n.checked, n.selected,
                    n.focused, n.password_length);
  };
  return std::ranges::equal(a.nodes() | std::views::filter(is_app),
                            b.nodes() | std::views::filter(is_app), {}, state,
                            state);
}

}  // namespace uiwire::service
