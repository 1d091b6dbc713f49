// `logcat`.
#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "tests/sim/tools.h"

namespace uiwire::sim {
namespace {

class LogcatPrinter {
 public:
  explicit LogcatPrinter(const ToolCall& call) : call_(call) {
    for (const std::string& word : call.args) {
      if (word.size() > 2 && word[word.size() - 2] == ':')
        lowest_[word.substr(0, word.size() - 2)] = word.back();
    }
    if (call.Has("-s")) lowest_["*"] = 'S';
  }

  void Print(const DeviceLog::Line& line, std::string& out) {
    constexpr absl::string_view kLevels = "VDIWEFS";
    if (call_.Has("-b") && !absl::StrContains(call_.After("-b"), line.buffer))
      return;
    if (kLevels.find(line.level) <
        kLevels.find(lowest_.at(lowest_.contains(line.tag) ? line.tag : "*")))
      return;
    if (begun_.insert(line.buffer).second)
      out += "--------- beginning of " + line.buffer + "\n";
    out += call_.Has("epoch")
               ? absl::StrFormat("%19d.%03d", line.millis / 1000,
                                 line.millis % 1000)
               : absl::FormatTime("%m-%d %H:%M:%E3S",
                                  absl::FromUnixMillis(line.millis),
                                  absl::LocalTimeZone());
    if (call_.Has("uid")) absl::StrAppendFormat(&out, " %5d", line.uid);
    absl::StrAppendFormat(&out, " %5d %5d %c %-8s: %s\n", line.pid, line.pid,
                          line.level, line.tag, line.message);
  }

 private:
  const ToolCall& call_;
  std::map<std::string, char> lowest_ = {{"*", 'V'}};
  std::set<std::string> begun_;
};

}  // namespace

int RunLogcat(const ToolCall& call) {
  if (call.Sdk() < 24 && call.Has("epoch")) {
    call.Err("Invalid parameter 'epoch' to -v.\n");
    return 1;
  }
  const bool follows = !call.Has("-d") && !call.Has("-t");
  const std::string from = call.After(call.Has("-t") ? "-t" : "-T");
  const bool is_count = !from.empty() && !absl::StrContains(from, '.');
  const int64_t since =
      is_count ? 0 : std::llround(std::atof(from.c_str()) * 1000);
  size_t next = call.phone.With([&](PhoneState& state) {
    state.logcats += follows;
    const DeviceLog& log = state.android.packages.log;
    return is_count ? log.end() - std::min<size_t>(std::atoi(from.c_str()),
                                                   log.lines.size())
                    : log.dropped;
  });
  const absl::Cleanup leave = [&] {
    call.phone.With([&](PhoneState& state) { state.logcats -= follows; });
  };
  LogcatPrinter printer(call);
  for (bool is_first = true;; is_first = false) {
    std::string out;
    const size_t before = next;
    const bool is_cut_off = call.phone.With([&](PhoneState& state) {
      const DeviceLog& log = state.android.packages.log;
      if (next < log.dropped || (!is_first && state.Strikes("logcat-cut-off")))
        return true;
      for (; next < log.end(); ++next) {
        if (const DeviceLog::Line& line = log.lines[next - log.dropped];
            line.millis >= since)
          printer.Print(line, out);
      }
      return false;
    });
    if (is_cut_off) {
      call.Err("read: Unexpected EOF!\n");
      return 1;
    }
    call.Out(out);
    if (!follows || (!is_first && next == before) ||
        !call.Await(
            [&](PhoneState& state) {
              return state.android.packages.log.end() > next;
            },
            Instant::max()))
      return 0;
  }
}

}  // namespace uiwire::sim
