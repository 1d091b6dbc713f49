#include "service/query/xpath.h"

#include <pugixml.hpp>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "service/screen/element.h"

namespace uiwire::service {
namespace {

// Built from the nodes, so that it has one dialect and no passwords.
struct XPathTree {
  explicit XPathTree(const Scene& scene) {
    const Screen& screen = scene.screen();
    pugi::xml_node root = document.append_child("hierarchy");
    root.append_attribute("rotation") = screen.rotation();
    std::vector<pugi::xml_node> elements;
    for (const Node& node : screen.nodes()) {
      pugi::xml_node parent =
          node.parent == kNoNode ? root : elements[node.parent];
      pugi::xml_node element = parent.append_child("node");
      ids[element.internal_object()] = elements.size();
      elements.push_back(element);

      element.append_attribute("index") = node.index;
      for (const auto& [name, text] : {std::pair("text", node.text),
                                       {"resource-id", node.resource_id},
                                       {"class", node.class_name},
                                       {"package", node.package},
                                       {"content-desc", node.content_desc},
                                       {"hint", node.hint}}) {
        element.append_attribute(name) = std::string(text).c_str();
      }
      for (const auto& [name, flag] : {std::pair("checkable", node.checkable),
                                       {"checked", node.checked},
                                       {"clickable", node.clickable},
                                       {"enabled", node.enabled},
                                       {"focusable", node.focusable},
                                       {"focused", node.focused},
                                       {"scrollable", node.scrollable},
                                       {"long-clickable", node.long_clickable},
                                       {"password", node.password},
                                       {"selected", node.selected}}) {
        element.append_attribute(name) = flag;
      }
      if (node.has_bounds) {
        element.append_attribute("bounds") = FormatRect(node.bounds).c_str();
      }
    }
  }

  pugi::xml_document document;
  absl::flat_hash_map<const pugi::xml_node_struct*, NodeId> ids;
};

}  // namespace

absl::StatusOr<XPath> XPath::Compile(const std::string& expression) {
  if (absl::StrContains(expression, '\0')) {
    return absl::InvalidArgumentError("bad XPath: it holds a NUL character");
  }
  XPath xpath;
  try {
    xpath.query_ = std::make_shared<pugi::xpath_query>(expression.c_str());
  } catch (const pugi::xpath_exception& mistake) {
    const size_t offset =
        std::min<size_t>(mistake.result().offset, expression.size());
    return absl::InvalidArgumentError(absl::StrCat(
        "bad XPath at offset ", offset, ", before `",
        OneLine(expression.substr(offset), 20), "`: ", mistake.what()));
  }
  if (xpath.query_->return_type() != pugi::xpath_type_node_set) {
    return absl::InvalidArgumentError(
        "bad XPath: it must select nodes, not compute a value");
  }
  return xpath;
}

std::vector<NodeId> XPath::Select(const Scene& scene) const {
  const XPathTree& tree = scene.Get<XPathTree>();
  std::vector<NodeId> selected;
  for (const pugi::xpath_node& found :
       query_->evaluate_node_set(tree.document)) {
    // A selected attribute stands for its node.
    const pugi::xml_node element =
        found.attribute() ? found.parent() : found.node();
    if (auto id = tree.ids.find(element.internal_object());
        id != tree.ids.end()) {
      selected.push_back(id->second);
    }
  }
  return selected;
}

}  // namespace uiwire::service
