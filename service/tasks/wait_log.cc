#include "service/tasks/wait_log.h"

#include "absl/strings/str_format.h"
#include "service/base/text.h"

namespace uiwire::service {
namespace {

constexpr size_t kFirstKept = 2;
constexpr size_t kEntriesKept = 6;

}  // namespace

bool WaitLog::Add(Duration elapsed, const std::string& observed) {
  if (!entries_.empty() && entries_.back().observed == observed) {
    entries_.back().last = elapsed;
    ++entries_.back().reads;
    return false;
  }
  if (entries_.size() == kEntriesKept) {
    entries_.erase(entries_.begin() + kFirstKept);
    ++omitted_;
  }
  entries_.push_back({elapsed, elapsed, 1, observed});
  return true;
}

std::vector<std::string> WaitLog::Lines() const {
  std::vector<std::string> lines;
  for (size_t i = 0; i < entries_.size(); ++i) {
    if (i == kFirstKept && omitted_ > 0)
      lines.push_back("(" + Plural(omitted_, "more change") + ")");
    const Entry& entry = entries_[i];
    lines.push_back(absl::StrFormat(
        "%.1fs-%.1fs  %s (%s)", ToMillis(entry.first) / 1e3,
        ToMillis(entry.last) / 1e3, CutToBytes(entry.observed, 140),
        Plural(entry.reads, "read")));
  }
  return lines;
}

}  // namespace uiwire::service
