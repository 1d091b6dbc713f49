#include "service/query/position.h"

#include <algorithm>
#include <climits>
#include <tuple>

namespace uiwire::service {
namespace {

// A node turned so that the side asked for is "further along".
struct Span {
  int edge;  // A candidate's near edge, or an anchor's far edge.
  int from;  // Its extent on the other axis.
  int to;
  NodeId id;
};

// Sorted from the furthest edge to the nearest.
std::vector<Span> Turn(const Screen& screen, const std::vector<NodeId>& nodes,
                       Side side, bool far_edge) {
  const bool vertical = side == Side::kBelow || side == Side::kAbove;
  const bool forward = side == Side::kBelow || side == Side::kRightOf;
  std::vector<Span> spans;
  spans.reserve(nodes.size());
  for (const NodeId id : nodes) {
    const Rect& r = screen[id].bounds;
    if (r.empty()) continue;
    const int low = vertical ? r.top : r.left;
    const int high = vertical ? r.bottom : r.right;
    const int edge = forward == far_edge ? high : low;
    spans.push_back({forward ? edge : -edge, vertical ? r.left : r.top,
                     vertical ? r.right : r.bottom, id});
  }
  std::ranges::stable_sort(spans, std::greater(), &Span::edge);
  return spans;
}

// For each position on the other axis, the nearest edge painted so far.
class Skyline {
 public:
  static constexpr int kNothing = INT_MAX;

  void Paint(const Span& span) {
    const auto first =
        std::ranges::lower_bound(runs_, span.from, {}, &Run::from);
    const auto last = std::ranges::upper_bound(runs_, span.to, {}, &Run::from);
    const int edge_after = std::prev(last)->edge;
    runs_.insert(runs_.erase(first, last),
                 {{span.from, span.edge}, {span.to, edge_after}});
  }

  int NearestOver(const Span& span) const {
    int nearest = kNothing;
    for (auto run = std::prev(
             std::ranges::upper_bound(runs_, span.from, {}, &Run::from));
         run != runs_.end() && run->from < span.to; ++run) {
      nearest = std::min(nearest, run->edge);
    }
    return nearest;
  }

 private:
  struct Run {
    int from;
    int edge;
  };
  std::vector<Run> runs_ = {{INT_MIN, kNothing}};
};

}  // namespace

std::vector<NodeId> NearestOnSide(const Screen& screen,
                                  const std::vector<NodeId>& candidates,
                                  const std::vector<NodeId>& anchors,
                                  Side side) {
  const std::vector<Span> spans = Turn(screen, candidates, side, false);

  // Sweeping towards the anchors, give each the edge of its nearest candidate.
  std::vector<Span> wanted;
  Skyline skyline;
  auto next = spans.begin();
  for (Span anchor : Turn(screen, anchors, side, true)) {
    while (next != spans.end() && next->edge >= anchor.edge) {
      skyline.Paint(*next++);
    }
    anchor.edge = skyline.NearestOver(anchor);
    if (anchor.edge != Skyline::kNothing) wanted.push_back(anchor);
  }

  // A candidate is chosen if it overlaps an anchor that wants its edge.
  const auto start = [](const Span& s) { return std::tuple(s.edge, s.from); };
  std::ranges::stable_sort(wanted, {}, start);
  for (size_t i = 1; i < wanted.size(); ++i) {
    if (wanted[i].edge == wanted[i - 1].edge) {
      wanted[i].to = std::max(wanted[i].to, wanted[i - 1].to);
    }
  }
  std::vector<NodeId> nearest;
  for (const Span& span : spans) {
    const auto after = std::ranges::lower_bound(
        wanted, std::tuple(span.edge, span.to), {}, start);
    if (after != wanted.begin() && std::prev(after)->edge == span.edge &&
        std::prev(after)->to > span.from) {
      nearest.push_back(span.id);
    }
  }
  return nearest;
}

}  // namespace uiwire::service
