#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "re2/re2.h"
#include "service/base/text.h"
#include "service/drivers/adb_error.h"
#include "service/drivers/android/apps/packages.h"
#include "service/drivers/android/logs/log_parsers.h"
#include "service/drivers/android/parts.h"

namespace uiwire::service {
namespace {

constexpr char kLogcat[] =
    "logcat -b main,system,crash -v threadtime -v epoch -v uid ";

// Without its fraction it would be a count.
std::string LogcatFrom(int64_t time) {
  return absl::StrFormat("-T %d.%03d", time / 1000, time % 1000);
}

class Logcat final : public Logs {
 public:
  explicit Logcat(AdbSession adb) : adb_(std::move(adb)) {}

  absl::Status Check() override { return adb_.Sdk(24).status(); }

  absl::StatusOr<int64_t> ReadTime() override {
    ASSIGN_OR_RETURN(const auto result, adb_.Query("date +%s.%N"));
    // Older releases do not know %N.
    int64_t seconds = 0;
    std::string fraction;
    if (!RE2::PartialMatch(result.out, R"(^(\d{1,11})(?:\.(\d{3}))?)", &seconds,
                           &fraction))
      return CommandFailed("give its time", result);
    int millis = 0;
    return seconds * 1000 + (absl::SimpleAtoi(fraction, &millis) ? millis : 0);
  }

  absl::StatusOr<LogLines> ReadFrom(int64_t time) override {
    return Read(LogcatFrom(std::max<int64_t>(time, 1000)));
  }

  absl::StatusOr<LogLines> ReadLast(int count) override {
    return Read(absl::StrCat("-t ", count));
  }

  absl::StatusOr<std::vector<Crash>> ReadCrashes() override {
    ASSIGN_OR_RETURN(const LogLines log, Read(kCrashFilters));
    return FindCrashes(log);
  }

  absl::StatusOr<AppFilter> FilterFor(const std::string& package) override {
    const absl::StatusOr<InstalledApp> app = ReadApp(adb_, package);
    if (ReasonOf(app.status()) != v1::REASON_APP_NOT_FOUND)
      RETURN_IF_ERROR(app.status());
    ASSIGN_OR_RETURN(const Pids pids, ReadPids(adb_, package));
    return AppLines{package, app.ok() ? app->app_id : 0,
                    pids.value_or(std::set<int>())};
  }

  absl::Status Follow(int64_t time,
                      const std::function<void(LogLines)>& on_lines) override {
    constexpr size_t kLongestLine = 64 << 10;
    ASSIGN_OR_RETURN(adb::Socket socket,
                     adb_.Within(10s).Start(
                         absl::StrCat("exec ", kLogcat, LogcatFrom(time))));
    std::string complaint;
    for (std::string unread;;) {
      const absl::StatusOr<absl::string_view> bytes =
          socket.Peek(adb_.deadline);
      RETURN_IF_ERROR(FromAdb(bytes.status()));
      if (bytes->empty())
        return Error(v1::REASON_BACKEND_ERROR, "logcat keeps ending ",
                     OneLine(complaint));
      absl::StrAppend(&unread, *bytes);
      socket.Consume(bytes->size());
      const size_t whole = unread.rfind('\n') + 1;
      LogLines lines = ParseLog(absl::string_view(unread).substr(0, whole));
      complaint = lines.empty() ? unread.substr(0, 200) : "";
      unread.erase(
          0, unread.size() - whole > kLongestLine ? unread.size() : whole);
      on_lines(std::move(lines));
    }
  }

 private:
  absl::StatusOr<LogLines> Read(absl::string_view options) const {
    ASSIGN_OR_RETURN(const auto result,
                     adb_.Query(absl::StrCat(kLogcat, "-d ", options)));
    if (result.exit_code == 0) return ParseLog(result.out);
    return CommandFailed("give its log",
                         {.err = result.err, .exit_code = result.exit_code});
  }

  const AdbSession adb_;
};

}  // namespace

std::shared_ptr<Logs> AndroidLogs(const AdbSession& adb) {
  return std::make_shared<Logcat>(adb);
}

}  // namespace uiwire::service
