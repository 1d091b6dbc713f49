#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "service/screen/screen.h"

namespace uiwire::service {
namespace xpath {
struct Expression;
}

// An XPath 1.0 expression over the tree that `uiautomator dump` would give,
// whichever driver read the screen. We evaluate it ourselves, since no
// library's evaluation can be stopped or held to a limit on memory.
class XPath {
 public:
  // An error's message says what is wrong and where, without naming a field.
  static absl::StatusOr<XPath> Compile(const std::string& expression);

  // TOO_LARGE past the limit on memory, or whatever CheckStop() gives.
  absl::StatusOr<std::vector<NodeId>> Select(const Screen& screen) const;

 private:
  std::shared_ptr<const xpath::Expression> expression_;
};

}  // namespace uiwire::service
