#include "client/cli/flow/selectors.h"

#include "client/cli/flow/values.h"

namespace uiwire::cli::flow {
namespace {

constexpr std::pair<const char*, v1::RelationKind> kRelations[] = {
    {"below", v1::RELATION_KIND_STARTS_BELOW},
    {"above", v1::RELATION_KIND_STARTS_ABOVE},
    {"leftOf", v1::RELATION_KIND_STARTS_LEFT_OF},
    {"rightOf", v1::RELATION_KIND_STARTS_RIGHT_OF},
    {"containsChild", v1::RELATION_KIND_PARENT_OF},
    {"containsDescendants", v1::RELATION_KIND_ANCESTOR_OF},
    {"childOf", v1::RELATION_KIND_WITHIN_FIRST}};

bool HasOwnCriteria(const Json& keys) {
  return std::ranges::any_of(
      std::array{"text", "id", "enabled", "checked", "selected", "focused",
                 "width", "height", "traits"},
      [&](const char* key) { return keys.contains(key); });
}

void AddSize(const Json& keys, v1::Selector& selector) {
  if (keys.contains("width"))
    selector.mutable_size()->set_width(ToCount(keys["width"]));
  if (keys.contains("height"))
    selector.mutable_size()->set_height(ToCount(keys["height"]));
  if (selector.has_size())
    selector.mutable_size()->set_tolerance(
        ToCount(TextOr(keys, "tolerance", "0")));
  for (const Trait trait : ToTraits(TextOr(keys, "traits", ""))) {
    // Every node has a text, if only an empty one.
    if (trait == Trait::kLongText) selector.set_text_regex("(?s)^.{201}");
    if (trait == Trait::kSquare) selector.mutable_size()->set_square(true);
  }
}

v1::Selector ToCriteria(const Json& keys) {
  v1::Selector selector;
  selector.set_min_visible_percent(10);
  selector.set_innermost(HasOwnCriteria(keys));
  if (keys.contains("text"))
    selector.set_text_pattern(keys["text"].get<std::string>());
  if (keys.contains("id"))
    selector.set_id_pattern(keys["id"].get<std::string>());
  if (keys.contains("enabled")) selector.set_enabled(keys["enabled"]);
  if (keys.contains("checked")) selector.set_checked(keys["checked"]);
  if (keys.contains("selected")) selector.set_selected(keys["selected"]);
  if (keys.contains("focused")) selector.set_focused(keys["focused"]);
  if (keys.contains("index")) selector.set_index(ToInt(keys["index"]));
  AddSize(keys, selector);
  for (const auto& [key, kind] : kRelations) {
    if (!keys.contains(key)) continue;
    for (const Json& other :
         keys[key].is_array() ? keys[key] : Json::array({keys[key]})) {
      v1::Relation& relation = *selector.add_relations();
      relation.set_kind(kind);
      *relation.mutable_selector() = ToCriteria(other);
    }
  }
  return selector;
}

}  // namespace

bool NamesAnElement(const Json& keys) {
  return HasOwnCriteria(keys) || keys.contains("index") ||
         std::ranges::any_of(kRelations, [&](const auto& relation) {
           return keys.contains(relation.first);
         });
}

v1::Selector ToSelector(const Json& keys, bool strict) {
  v1::Selector selector = ToCriteria(keys);
  selector.set_all_windows(true);
  selector.set_pick_first(!strict);
  return selector;
}

}  // namespace uiwire::cli::flow
