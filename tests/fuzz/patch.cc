#include "service/features/files/unified_diff.h"
#include "tests/fuzz/fuzz.h"

namespace uiwire::service::fuzz {

// The input is a file, NUL, and a diff.
void Fuzz(absl::string_view input) {
  const size_t split = input.find('\0');
  const absl::StatusOr<UnifiedDiff> diff =
      UnifiedDiff::Parse(input.substr(split + 1));
  if (!diff.ok()) return;
  Require(diff->Apply(input.substr(0, split)).value_or("").size() <=
              2 * input.size(),
          "a patch invents no text");
}

}  // namespace uiwire::service::fuzz
