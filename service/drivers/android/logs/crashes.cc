#include "service/drivers/android/logs/crashes.h"
#include <map>
#include "absl/strings/match.h"
#include "re2/re2.h"
#include "service/base/text.h"
#include "service/drivers/android/logs/log_filter.h"

namespace uiwire::service {

bool Crash::IsOf(absl::string_view package) const {
  // The kernel keeps only the last 15 characters of a process's name.
  return IsProcessOf(process, package) ||
         (kind == kNative && process.size() == 15 &&
          absl::EndsWith(package, process));
}

std::vector<Crash> FindCrashes(const std::vector<LogLinePtr>& log) {
  constexpr size_t kLinesKept = 4;
  static const RE2& exception = *new RE2(R"(^Process: ([^,]+), PID)");
  static const RE2& signal = *new RE2(R"(^Fatal signal.* \(([^()]+)\)$)");
  static const RE2& hang = *new RE2(R"(^ANR in (\S+))");
  std::vector<Crash> crashes;
  std::map<std::pair<int, std::string>, size_t>
      open;  // By pid and tag, since reports can interleave.
  for (const LogLinePtr& line : log) {
    const std::string& text = line->message;
    const std::pair writer(line->pid, line->tag);
    Crash crash = {line->tag == "AndroidRuntime" ? Crash::kException
                   : line->tag == "libc"         ? Crash::kNative
                                                 : Crash::kNotResponding,
                   line->time};
    if (crash.kind == Crash::kNotResponding && line->tag != "ActivityManager")
      continue;
    if (RE2::PartialMatch(text,
                          crash.kind == Crash::kException ? exception
                          : crash.kind == Crash::kNative  ? signal
                                                          : hang,
                          &crash.process)) {
      if (crash.kind == Crash::kNative) crash.lines.push_back(OneLine(text));
      open[writer] = crashes.size();
      crashes.push_back(std::move(crash));
    } else if (absl::StartsWith(text, "FATAL EXCEPTION")) {
      open.erase(writer);
    } else if (const auto report = open.find(writer); report != open.end()) {
      std::vector<std::string>& lines = crashes[report->second].lines;
      if (crash.kind == Crash::kException
              ? lines.size() < kLinesKept
              : lines.empty() && absl::StartsWith(text, "Reason: "))
        lines.push_back(OneLine(absl::StripPrefix(text, "Reason: ")));
    }
  }
  return crashes;
}

}  // namespace uiwire::service
