#include "service/drivers/android/logs/log_parsers.h"

#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"
#include "service/base/text.h"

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

// An app's other processes are named PACKAGE:NAME.
std::string AppOfProcess(const std::string& process) {
  return process.substr(0, process.find(':'));
}

LogLinePtr ParseLogLine(absl::string_view line) {
  // Time, uid, pid, tid, level and tag. A tag may hold spaces and colons.
  static const RE2& prefix = *new RE2(
      R"( *(\d{1,11})\.(\d{3})\d* +(?:(\w+):? +)?(\d{1,9}) +(\d{1,9}) ([VDIWEF]) (.*?) *:(?: |$))",
      RE2::Latin1);
  static const RE2& named = *new RE2(R"(u(\d{1,3})_a(\d{1,4}))");
  line = absl::StripSuffix(line, "\r");
  re2::StringPiece rest(line.data(), line.size());
  LogLine entry;
  int millis = 0;
  std::string uid;
  std::string level;
  if (!RE2::Consume(&rest, prefix, &entry.time, &millis, &uid, &entry.pid,
                    &entry.tid, &level, &entry.tag))
    return nullptr;
  entry.time = entry.time * 1000 + millis;
  if (int number = 0; absl::SimpleAtoi(uid, &number)) entry.uid = number;
  // A name stands for a uid if it is no longer than the number.
  if (int user = 0, app = 0;
      uid.starts_with('u') && RE2::FullMatch(uid, named, &user, &app))
    entry.uid = user * kIdsForEachUser + kFirstAppId + app;
  entry.level = static_cast<v1::LogLevel>(kLogLevels.find(level));
  entry.tag = ValidUtf8(entry.tag);
  entry.message = ValidUtf8({rest.data(), rest.size()});
  return std::make_shared<const LogLine>(std::move(entry));
}

}  // namespace

LogLines ParseLog(absl::string_view output) {
  LogLines lines;
  for (const absl::string_view text : absl::StrSplit(output, '\n')) {
    if (LogLinePtr line = ParseLogLine(text)) lines.push_back(std::move(line));
  }
  return lines;
}

std::vector<Crash> FindCrashes(const LogLines& log) {
  constexpr size_t kLinesKept = 4;
  static const RE2& exception = *new RE2(R"(^Process: ([^,]+), PID)");
  static const RE2& signal = *new RE2(R"(^Fatal signal.* \(([^()]+)\)$)");
  static const RE2& tombstone = *new RE2(R"(^pid: (\d+), .*>>> (\S+) <<<)");
  static const RE2& hang = *new RE2(R"(^ANR in (\S+))");
  std::vector<Crash> crashes;
  std::map<std::pair<int, std::string>, size_t>
      open;  // By pid and tag, since reports can interleave.
  for (const LogLinePtr& line : log) {
    const std::string& text = line->message;
    const std::pair writer(line->pid, line->tag);
    // Up to Android 8.0, libc's line names only the thread.
    int pid = 0;
    if (std::string process;
        line->tag == "DEBUG" &&
        RE2::PartialMatch(text, tombstone, &pid, &process)) {
      const auto [report, is_new] =
          open.try_emplace({pid, "libc"}, crashes.size());
      if (is_new) crashes.push_back({Crash::kNative, line->time});
      crashes[report->second].app = AppOfProcess(process);
      crashes[report->second].is_name_cut = false;
    }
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
                          &crash.app)) {
      if (crash.kind == Crash::kNative) crash.lines.push_back(OneLine(text));
      // The kernel keeps only the last 15 characters of a process's name.
      crash.is_name_cut =
          crash.kind == Crash::kNative && crash.app.size() == 15;
      crash.app = AppOfProcess(crash.app);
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

bool AppLines::operator()(const LogLine& line) {
  const bool is_an_apps =
      line.uid && *line.uid % kIdsForEachUser >= kFirstAppId;
  if (line.tag == "ActivityManager" && !is_an_apps) {
    static const RE2& started = *new RE2(R"(^Start proc (\d+):([^/ ]+))");
    static const RE2& ended =
        *new RE2(R"(^(?:Process \S+ \(pid |Killing )(\d+))");
    int pid = 0;
    std::string process;
    if (RE2::PartialMatch(line.message, started, &pid, &process) &&
        AppOfProcess(process) == package) {
      pids.insert(pid);
    } else if (pid != 0 || RE2::PartialMatch(line.message, ended, &pid)) {
      pids.erase(pid);
    }
  }
  if (pids.contains(line.pid)) {
    // It is new if the app was installed again.
    if (is_an_apps) app_id = *line.uid % kIdsForEachUser;
    return true;
  }
  if (is_an_apps && *line.uid % kIdsForEachUser == app_id) return true;
  return !is_an_apps &&
         (absl::StartsWith(line.tag, "Activity") || line.tag == "DEBUG") &&
         NamesPackage(line.message, package);
}

}  // namespace uiwire::service
