#pragma once

#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "service/query/layout/controls.h"

namespace uiwire::service {

// Finds the words that stand with a node: those of its row, and those beside or
// above it. Each answer is a list of nodes. An index of a Scene.
class Rows {
 public:
  explicit Rows(const Scene& scene);

  // The words of the list item that holds the node. Where the layout has no
  // such item, those level with the node, or else those just above it.
  std::vector<NodeId> WordsInRow(NodeId id) const;

  // The words that a person would take for the label of a control that has
  // none, or kNoNode.
  NodeId NearestWords(NodeId id) const;

  // The words just above a node, as a heading is above its list, or kNoNode.
  NodeId WordsAbove(NodeId id) const;

  bool IsInItem(NodeId id) const { return items_[id] != kNoNode; }

 private:
  void FindItems();
  std::span<const NodeId> WordsInside(NodeId id) const;
  bool HasTwinInside(NodeId id, NodeId ancestor) const;
  // From left to right, within the nearest ancestor that has any.
  std::vector<NodeId> LevelWords(NodeId id) const;
  // Levels from a node up to its nearest ancestor that holds `other`. Negative
  // if that would leave the node's list item or its window.
  int LevelsUpTo(NodeId id, NodeId other) const;
  bool MayName(NodeId words, NodeId id) const;

  const Screen& screen_;
  const Controls& controls_;
  std::vector<NodeId> words_;      // In document order.
  std::vector<NodeId> by_bottom_;  // The visible ones.
  std::vector<NodeId> items_;      // The list item that holds each node.
  std::vector<uint64_t> looks_;    // Equal for twins.
  absl::flat_hash_map<uint64_t, std::vector<NodeId>> twins_;
};

}  // namespace uiwire::service
