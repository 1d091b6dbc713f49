#include "service/base/node.h"

#include "absl/strings/str_cat.h"
#include "service/base/random.h"

namespace uiwire::service {
namespace {

std::string& OwnName() {
  static std::string& name = *new std::string;
  return name;
}

}  // namespace

void SetNodeName(std::string name) { OwnName() = std::move(name); }

const std::string& NodeName() { return OwnName(); }

std::string NewId(size_t random_bytes) {
  return NodeName().empty()
             ? RandomHex(random_bytes)
             : absl::StrCat(RandomHex(random_bytes), "@", NodeName());
}

absl::string_view NodeOfId(absl::string_view id) {
  const size_t at = id.find('@');
  return at == absl::string_view::npos ? "" : id.substr(at + 1);
}

}  // namespace uiwire::service
