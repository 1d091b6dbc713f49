#include "service/query/near_miss.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "service/screen/element.h"
#include "service/screen/role.h"
#include "service/screen/system_screens.h"

namespace uiwire::service {
namespace {

// These run as a call ends, so they look at a bounded part of a huge screen.
constexpr NodeId kNodesExamined = 3000;
constexpr size_t kLongestCompared = 80;
constexpr int kFar = 1000;

// How unlike the folded `sought` a value is, or kFar.
int Unlikeness(absl::string_view sought, absl::string_view value) {
  if (value.empty() || value.size() > kLongestCompared) return kFar;
  const std::string folded = Fold(value);
  const int allowed = (sought.size() + 2) / 4;
  if (std::abs(std::ssize(folded) - std::ssize(sought)) <= allowed) {
    const int distance = EditDistance(sought, folded);
    if (distance <= allowed) return distance;
  }
  const bool overlaps =
      std::min(folded.size(), sought.size()) >= 4 &&
      (absl::StrContains(folded, sought) || absl::StrContains(sought, folded));
  return overlaps ? allowed + 1 : kFar;
}

}  // namespace

std::string DescribeMiss(const Scene& scene, const Selector& selector) {
  constexpr size_t kSuggestions = 3;
  const Screen& screen = scene.screen();
  const std::string sought = Fold(selector.sought());
  std::vector<std::pair<int, NodeId>> close;
  for (NodeId id = 0;
       !sought.empty() && id < std::min(screen.size(), kNodesExamined); ++id) {
    const Node& node = screen[id];
    const int unlikeness = std::min(
        {Unlikeness(sought, node.text), Unlikeness(sought, node.content_desc),
         Unlikeness(sought, node.hint), Unlikeness(sought, BareId(node))});
    if (unlikeness != kFar && node.in_front) close.emplace_back(unlikeness, id);
  }
  std::ranges::sort(close);
  std::string words = absl::StrCat("no ", selector.description());
  for (size_t i = 0; i < std::min(close.size(), kSuggestions); ++i) {
    absl::StrAppend(&words, i == 0 ? "; there is a " : ", a ",
                    DescribeNode(screen, close[i].second));
  }
  return words;
}

namespace {

std::string Summarize(const Scene& scene) {
  constexpr size_t kTextsShown = 8;
  const Screen& screen = scene.screen();
  if (screen.size() == 0) return "an empty hierarchy";
  std::vector<std::string> texts;
  for (NodeId id = 0; id < std::min(screen.size(), kNodesExamined); ++id) {
    const Node& node = screen[id];
    if (!node.visible || !node.in_front || LocatorText(node).empty() ||
        RolesOf(screen, id).Has(Role::kInput)) {
      continue;
    }
    if (texts.size() == kTextsShown) {
      texts.emplace_back("…");
      break;
    }
    texts.push_back(Quoted(LocatorText(node), 32));
  }
  return absl::StrCat(
      AppInFront(screen).empty() ? "an app" : OneLine(AppInFront(screen), 80),
      " showing ", texts.empty() ? "no text" : absl::StrJoin(texts, ", "));
}

// An index, since many calls may fail on one screen.
struct ScreenSummary {
  explicit ScreenSummary(const Scene& scene) : words(Summarize(scene)) {}
  std::string words;
};

}  // namespace

std::string SummarizeScreen(const Scene& scene) {
  return scene.Get<ScreenSummary>().words;
}

}  // namespace uiwire::service
