#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "service/query/layout/scene.h"

namespace pugi {
class xpath_query;
}

namespace uiwire::service {

// An XPath 1.0 expression over the tree that `uiautomator dump` would give,
// whichever driver read the screen. Evaluation cannot be interrupted.
class XPath {
 public:
  // An error's message says what is wrong and where, without naming a field.
  static absl::StatusOr<XPath> Compile(const std::string& expression);

  std::vector<NodeId> Select(const Scene& scene) const;

 private:
  std::shared_ptr<const pugi::xpath_query> query_;
};

}  // namespace uiwire::service
