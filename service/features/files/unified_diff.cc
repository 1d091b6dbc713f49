#include "service/features/files/unified_diff.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/hash/hash.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "service/base/error.h"

namespace uiwire::service {
namespace {

std::vector<absl::string_view> LinesOf(absl::string_view text) {
  std::vector<absl::string_view> lines;
  while (!text.empty()) {
    lines.push_back(
        text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

}  // namespace

absl::StatusOr<UnifiedDiff> UnifiedDiff::Parse(absl::string_view text) {
  static const RE2& header =
      *new RE2(R"(^@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@)");
  const std::vector<absl::string_view> lines = LinesOf(text);
  UnifiedDiff diff;
  size_t at = 0;
  const auto bad = [&](absl::string_view problem) {
    return InvalidField("diff", "line ", at + 1, ": ", problem);
  };
  while (at < lines.size()) {
    size_t first = 0;
    std::string old_count, new_count;
    if (!RE2::PartialMatch(std::string(lines[at]), header, &first, &old_count,
                           &new_count)) {
      diff.only_creates_ |= absl::StartsWith(lines[at], "--- /dev/null");
      if (absl::StartsWith(lines[at], "+++ /dev/null"))
        return bad("a patch cannot remove a file");
      if (!diff.hunks_.empty() && lines[at] != "\n")
        return bad(
            "expected a hunk; the last is longer than its header says, or this "
            "is a second file");
      ++at;
      continue;
    }
    const size_t olds = old_count.empty() ? 1 : std::stoul(old_count);
    const size_t news = new_count.empty() ? 1 : std::stoul(new_count);
    // A hunk with no old lines names the line that it follows.
    Hunk& hunk = diff.hunks_.emplace_back(
        Hunk{olds == 0 || first == 0 ? first : first - 1});
    for (++at; hunk.before.size() < olds || hunk.after.size() < news; ++at) {
      if (at == lines.size())
        return bad("the hunk is shorter than its header says");
      // Editors strip the space from an empty line of context.
      const char sign = lines[at] == "\n" ? ' ' : lines[at][0];
      if (sign != ' ' && sign != '-' && sign != '+')
        return bad("a line of a hunk starts with a space, - or +");
      std::string line(absl::StripSuffix(lines[at].substr(1), "\n"));
      if (at + 1 < lines.size() && lines[at + 1][0] == '\\') {
        ++at;  // "No newline at end of file".
      } else {
        line += '\n';
      }
      if (sign != '+') hunk.before.push_back(line);
      if (sign != '-') hunk.after.push_back(line);
      if (hunk.before.size() > olds || hunk.after.size() > news)
        return bad("the hunk's lines do not add up to its header");
    }
  }
  if (diff.hunks_.empty())
    return InvalidField("diff",
                        "has no hunk, which starts like `@@ -1,3 +1,4 @@`");
  return diff;
}

absl::StatusOr<std::string> UnifiedDiff::Apply(absl::string_view text) const {
  const std::vector<absl::string_view> lines = LinesOf(text);
  if (only_creates_ && !text.empty())
    return Error(
        v1::REASON_CONFLICT,
        "the diff makes a new file, and this one exists; nothing was written");
  std::string patched;
  size_t copied = 0;
  ptrdiff_t drift = 0;
  for (const Hunk& hunk : hunks_) {
    const auto misfit = [&](absl::string_view how) {
      return Error(v1::REASON_CONFLICT, "hunk ", &hunk - hunks_.data() + 1,
                   ", for line ", hunk.start + 1, ", ", how,
                   "; nothing was written");
    };
    const std::vector<absl::string_view> before(hunk.before.begin(),
                                                hunk.before.end());
    size_t at = hunk.start + drift;
    if (at < copied || at > lines.size() || lines.size() - at < before.size() ||
        !std::equal(before.begin(), before.end(), lines.begin() + at)) {
      if (before.empty()) return misfit("is outside the file");
      const std::boyer_moore_horspool_searcher search(
          before.begin(), before.end(), absl::Hash<absl::string_view>());
      const auto found =
          std::search(lines.begin() + copied, lines.end(), search);
      if (found == lines.end()) return misfit("does not match the file");
      if (std::search(found + 1, lines.end(), search) != lines.end())
        return misfit("has moved, and matches in several places");
      at = found - lines.begin();
    }
    if (at > 0 && !absl::EndsWith(lines[at - 1], "\n"))
      return misfit("follows a line that has no end");
    absl::StrAppend(
        &patched, absl::StrJoin(lines.begin() + copied, lines.begin() + at, ""),
        absl::StrJoin(hunk.after, ""));
    copied = at + before.size();
    drift = at - hunk.start;
  }
  return patched + absl::StrJoin(lines.begin() + copied, lines.end(), "");
}

}  // namespace uiwire::service
