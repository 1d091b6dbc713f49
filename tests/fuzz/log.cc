#include "service/base/text.h"
#include "service/drivers/android/apps/install_errors.h"
#include "service/drivers/android/apps/packages.h"
#include "service/drivers/android/dumpsys.h"
#include "service/drivers/android/logs/log_parsers.h"
#include "service/features/logs/log_lines.h"
#include "tests/fuzz/fuzz.h"

namespace uiwire::service::fuzz {

void Fuzz(absl::string_view input) {
  AppLines is_of_app = {"a.b"};
  const std::vector<LogLinePtr> log = ParseLog(input);
  for (const LogLinePtr& line : log) {
    const std::string text = FormatLogLine(*line);
    Require(text == ValidUtf8(text) && text.find('\n') == text.size() - 1,
            "an entry is one line of UTF-8");
    is_of_app(*line);
  }
  for (const Crash& crash : FindCrashes(log))
    Require(crash.lines.size() <= 4, "a crash is told briefly");
  ParseApp(input, "a.b", 0);
  FindAppWindows(input);
  Require(!InstallRefused("a.b", input).ok(), "a refusal is an error");
}

}  // namespace uiwire::service::fuzz
