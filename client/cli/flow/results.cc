#include "client/cli/flow/results.h"

#include "absl/strings/str_format.h"

namespace uiwire::cli::flow {

std::string FormatSeconds(double seconds) {
  return absl::StrFormat("%.1fs", seconds);
}

std::string SuiteResult::Summary() const {
  const auto failed =
      std::ranges::count(flows, Outcome::kFailed, &FlowResult::outcome);
  const auto skipped =
      std::ranges::count(flows, Outcome::kSkipped, &FlowResult::outcome);
  return absl::StrFormat(
      "%d passed, %d failed%s, in %s", flows.size() - failed - skipped, failed,
      skipped > 0 ? absl::StrFormat(", %d not finished", skipped) : "",
      FormatSeconds(seconds));
}

}  // namespace uiwire::cli::flow
