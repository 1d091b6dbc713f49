#include "tests/sim/xpath.h"

#include <pugixml.hpp>

#include "absl/strings/match.h"

namespace uiwire::sim {
namespace {

std::optional<View> AdjustableNamed(const View& view, absl::string_view name) {
  if (view.on_value && (name == view.id || absl::EndsWith(name, "/" + view.id)))
    return view;
  for (const View& child : view.children) {
    if (std::optional<View> found = AdjustableNamed(child, name)) return found;
  }
  return std::nullopt;
}

}  // namespace

std::optional<View> FindAdjustable(Android& android,
                                   const RenderOptions& options,
                                   const std::string& xpath) {
  pugi::xml_document document;
  document.load_string(android.Xml(options).value_or("").c_str());
  const pugi::xml_node node = document.select_node(xpath.c_str()).node();
  return AdjustableNamed(
      android.Build().root,
      node.attribute(options.dialect == Dialect::kWda ? "name" : "resource-id")
          .value());
}

}  // namespace uiwire::sim
