#include "service/drivers/android/logs/logcat.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "re2/re2.h"
#include "service/base/error.h"
#include "service/base/text.h"
#include "service/drivers/adb_error.h"
#include "service/drivers/android/shell_input.h"

namespace uiwire::service {
namespace {

constexpr absl::string_view kLogLevels = "?VDIWEF";

}  // namespace

LogLinePtr ParseLogLine(absl::string_view line) {
  // Time, uid, pid, tid, level and tag. A tag may hold spaces and colons.
  static const RE2& prefix = *new RE2(
      R"( *(\d{1,11})\.(\d{3})\d* +(?:(\w+):? +)?(\d{1,9}) +(\d{1,9}) ([VDIWEF]) (.*?) *:(?: |$))",
      RE2::Latin1);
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
  entry.level = static_cast<v1::LogLevel>(kLogLevels.find(level));
  entry.tag = ValidUtf8(entry.tag);
  entry.message = ValidUtf8({rest.data(), rest.size()});
  return std::make_shared<const LogLine>(std::move(entry));
}

std::vector<LogLinePtr> ParseLog(absl::string_view output) {
  std::vector<LogLinePtr> lines;
  for (const absl::string_view text : absl::StrSplit(output, '\n')) {
    if (LogLinePtr line = ParseLogLine(text)) lines.push_back(std::move(line));
  }
  return lines;
}

std::string FormatLogLine(const LogLine& line) {
  return absl::StrFormat(
      "%s %5d %5d %c %s: %s\n",
      absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromUnixMillis(line.time),
                       absl::UTCTimeZone()),
      line.pid, line.tid, kLogLevels[line.level], line.tag, line.message);
}

std::string LogcatCommand(absl::string_view options) {
  return absl::StrCat(
      "logcat -b main,system,crash -v threadtime -v epoch -v uid ", options);
}

// Without its fraction it would be a count.
std::string LogcatFrom(int64_t time) {
  return absl::StrFormat("-T %d.%03d", time / 1000, time % 1000);
}

absl::StatusOr<std::vector<LogLinePtr>> ReadLog(const DeviceShell& shell,
                                                absl::string_view options,
                                                Instant deadline) {
  const absl::StatusOr<adb::CommandResult> result =
      shell.Run(LogcatCommand(absl::StrCat("-d ", options)), deadline);
  RETURN_IF_ERROR(FromAdb(result.status()));
  if (result->exit_code != 0)
    return CommandFailed("give its log",
                         {.err = result->err, .exit_code = result->exit_code});
  return ParseLog(result->out);
}

absl::StatusOr<int64_t> ReadPhoneTime(const DeviceShell& shell,
                                      Instant deadline) {
  const absl::StatusOr<adb::CommandResult> result =
      shell.Run("date +%s.%N", deadline);
  RETURN_IF_ERROR(FromAdb(result.status()));
  // Older releases do not know %N.
  int64_t seconds = 0;
  std::string fraction;
  if (!RE2::PartialMatch(result->out, R"(^(\d{1,11})(?:\.(\d{3}))?)", &seconds,
                         &fraction))
    return CommandFailed("give its time", *result);
  int millis = 0;
  return seconds * 1000 + (absl::SimpleAtoi(fraction, &millis) ? millis : 0);
}

void LogCursor::Advance(const LogLine& line) {
  if (line.time != std::exchange(time_, line.time)) lines_at_time_ = 0;
  ++lines_at_time_;
}

bool LogCursor::Skip(const LogLine& line) {
  if (line.time < time_ || (line.time == time_ && lines_at_time_-- > 0))
    return true;
  *this = LogCursor(-1);
  return false;
}

}  // namespace uiwire::service
