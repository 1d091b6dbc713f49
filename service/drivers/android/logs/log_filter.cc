#include "service/drivers/android/logs/log_filter.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "re2/re2.h"

namespace uiwire::service {
namespace {

// Lower ones are the system's, which many programs share.
constexpr int kFirstAppId = 10'000;
constexpr int kIdsForEachUser = 100'000;

// As a whole name, and not as a part of a longer one.
bool NamesPackage(absl::string_view text, absl::string_view package) {
  const auto is_in_name = [&](size_t at) {
    return at < text.size() && (absl::ascii_isalnum(text[at]) ||
                                text[at] == '.' || text[at] == '_');
  };
  for (size_t at = text.find(package); at != absl::string_view::npos;
       at = text.find(package, at + 1)) {
    if (!is_in_name(at - 1) && !is_in_name(at + package.size())) return true;
  }
  return false;
}

}  // namespace

bool IsProcessOf(absl::string_view process, absl::string_view package) {
  return process.substr(0, process.find(':')) == package;
}

void LogFilter::SetApp(int app_id, std::set<int> pids) {
  app_id_ = app_id;
  pids_ = std::move(pids);
}

bool LogFilter::Takes(const LogLine& line) {
  return (package_.empty() || IsOfApp(line)) && line.level >= level_ &&
         (tags_.empty() || tags_.contains(line.tag));
}

bool LogFilter::IsOfApp(const LogLine& line) {
  const bool is_an_apps =
      line.uid && *line.uid % kIdsForEachUser >= kFirstAppId;
  if (line.tag == "ActivityManager" && !is_an_apps) {
    static const RE2& started = *new RE2(R"(^Start proc (\d+):([^/ ]+))");
    static const RE2& ended =
        *new RE2(R"(^(?:Process \S+ \(pid |Killing )(\d+))");
    int pid = 0;
    std::string process;
    if (RE2::PartialMatch(line.message, started, &pid, &process) &&
        IsProcessOf(process, package_)) {
      pids_.insert(pid);
    } else if (pid != 0 || RE2::PartialMatch(line.message, ended, &pid)) {
      pids_.erase(pid);
    }
  }
  if (pids_.contains(line.pid)) {
    // It is new if the app was installed again.
    if (is_an_apps) app_id_ = *line.uid % kIdsForEachUser;
    return true;
  }
  if (is_an_apps && *line.uid % kIdsForEachUser == app_id_) return true;
  return !is_an_apps &&
         (absl::StartsWith(line.tag, "Activity") || line.tag == "DEBUG") &&
         NamesPackage(line.message, package_);
}

}  // namespace uiwire::service
