#include "service/drivers/android/grep_files.h"

#include <deque>
#include <future>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "adb/shell_protocol.h"

namespace uiwire::service {
namespace {

constexpr size_t kLongestCommand = 16 << 10;
constexpr size_t kAtOnce = 4;

// The greps of Android's releases differ on special characters, -F and -i. So
// the pattern is only the longest plain part of `text`, which every match has.
std::string PlainPattern(absl::string_view text, bool ignore_case) {
  absl::string_view longest;
  for (size_t start = 0, end = 0; end < text.size(); ++end) {
    if (!absl::ascii_isalnum(text[end]) && text[end] != ' ') {
      start = end + 1;
    } else if (end + 1 - start > longest.size()) {
      longest = text.substr(start, end + 1 - start);
    }
  }
  std::string pattern;
  for (const char c : longest.substr(0, 64)) {
    pattern += ignore_case && absl::ascii_isalpha(c)
                   ? std::string{'[', absl::ascii_tolower(c),
                                 absl::ascii_toupper(c), ']'}
                   : std::string(1, c);
  }
  return pattern;
}

}  // namespace

std::vector<bool> RuleOutWithGrep(const AdbSession& adb,
                                  const std::string& folder,
                                  const std::vector<std::string>& paths,
                                  absl::string_view text, bool ignore_case) {
  std::vector<bool> lacks(paths.size());
  const std::string pattern = PlainPattern(text, ignore_case);
  if (pattern.empty()) return lacks;

  absl::flat_hash_set<std::string> counts;  // Each is PATH:COUNT.
  std::deque<std::future<std::string>> running;
  const auto collect = [&] {
    const std::string output = running.front().get();
    running.pop_front();
    // What follows the last line break may have been cut short.
    for (const absl::string_view line : absl::StrSplit(
             absl::string_view(output).substr(0, output.rfind('\n') + 1), '\n'))
      counts.emplace(line);
  };
  for (auto path = paths.begin(); path != paths.end();) {
    std::string command =
        absl::StrCat("cd ", adb::Quote(folder), " && grep -cHI -e ",
                     adb::Quote(pattern), " /dev/null");
    for (; path != paths.end() && command.size() < kLongestCommand; ++path) {
      // Its second line could pass for another file's count.
      if (!absl::StrContains(*path, '\n'))
        absl::StrAppend(&command, " ", adb::Quote("./" + *path));
    }
    if (running.size() == kAtOnce) collect();
    // Through tail, since grep would send each line in a packet of its own.
    running.push_back(std::async(std::launch::async, [&adb, command] {
      return adb.Query(command + " 2>/dev/null | tail -c 999999")
          .value_or(adb::CommandResult())
          .out;
    }));
  }
  while (!running.empty()) collect();
  for (size_t i = 0; i < paths.size(); ++i)
    lacks[i] = counts.contains(absl::StrCat("./", paths[i], ":0"));
  return lacks;
}

}  // namespace uiwire::service
