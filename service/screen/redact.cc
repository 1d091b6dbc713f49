#include "service/screen/redact.h"

#include <cstring>
#include <pugixml.hpp>
#include <sstream>

#include "absl/strings/match.h"
#include "service/screen/role.h"

namespace uiwire::service {
namespace {

struct Redactor : pugi::xml_tree_walker {
  explicit Redactor(const std::function<void(std::string&)>& scrub)
      : scrub(scrub) {}

  bool for_each(pugi::xml_node& node) override {
    const bool ios = absl::StartsWith(node.name(), kIosTypePrefix);
    pugi::xml_attribute text = node.attribute(ios ? "value" : "text");
    if (RolesOfClass(ios ? node.name() : node.attribute("class").value())
            .Has(Role::kInput) &&
        std::strcmp(
            text.value(),
            node.attribute(ios ? "placeholderValue" : "hint").value()) != 0) {
      text.set_value("");
    }
    for (pugi::xml_attribute words :
         {text, node.attribute(ios ? "label" : "content-desc"),
          node.attribute("name")}) {
      std::string value = words.value();
      scrub(value);
      if (value != words.value()) words.set_value(value.c_str());
    }
    return true;
  }

  const std::function<void(std::string&)>& scrub;
};

}  // namespace

std::string RedactXml(absl::string_view xml,
                      const std::function<void(std::string&)>& scrub) {
  pugi::xml_document document;
  if (!document.load_buffer(xml.data(), xml.size(), pugi::parse_escapes,
                            pugi::encoding_utf8)) {
    return "";
  }
  Redactor redactor(scrub);
  document.traverse(redactor);
  std::ostringstream redacted;
  document.save(redacted, "", pugi::format_raw);
  return redacted.str();
}

}  // namespace uiwire::service
