#include "service/base/text.h"
#include "service/query/screen_map.h"
#include "service/screen/document.h"
#include "service/screen/redact.h"
#include "service/screen/repair.h"
#include "tests/fuzz/fuzz.h"

namespace uiwire::service::fuzz {

void Fuzz(absl::string_view input) {
  const std::string repaired = RepairCharacters(input);
  Require(ValidUtf8(repaired) == repaired, "repair gives UTF-8");
  Require(RepairCharacters(repaired) == repaired,
          "a second repair changes nothing");

  const absl::StatusOr<ScreenPtr> parsed = ParseSavedDump(input);
  if (!parsed.ok()) return;
  const Screen& screen = **parsed;
  for (const Node& node : screen.nodes()) {
    for (const absl::string_view text :
         {node.text, node.content_desc, node.resource_id, node.hint,
          node.class_name, node.package}) {
      Require(ValidUtf8(text) == text, "a node's strings are UTF-8");
    }
    Require(!node.password || node.text.empty(), "a password is blank");
  }
  const absl::StatusOr<ScreenPtr> again = Screen::Parse(screen.xml());
  Require(again.ok() && (*again)->size() == screen.size(),
          "the XML that we return has the same nodes");
  RedactXml(screen.xml(), [](std::string&) {});
  v1::MapResponse map;
  FillMap(Scene(*parsed), map);
}

}  // namespace uiwire::service::fuzz
