#include "absl/strings/str_split.h"
#include "client/cli/helper_program.h"
#include "client/cli/inspector/inspector.h"

namespace uiwire::cli {

void RunInspector(Session&, const InspectOptions&) {
  std::vector<std::string> argv =
      absl::StrSplit(ReadFile("/proc/self/cmdline"), '\0');
  argv.pop_back();  // Each word ends with NUL.
  argv[0] = "uiwire-inspect";
  BecomeHelperProgram(std::move(argv));
}

}  // namespace uiwire::cli
