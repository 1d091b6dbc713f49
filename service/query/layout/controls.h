#pragma once

#include <vector>

#include "service/query/layout/scene.h"
#include "service/screen/role.h"

namespace uiwire::service {

// Ties labels to the controls that they stand for. An index of a Scene.
class Controls {
 public:
  explicit Controls(const Scene& scene);

  RoleSet Roles(NodeId id) const { return facts_[id].roles; }

  // Whether the node handles touches itself.
  bool TakesTouch(NodeId id) const { return facts_[id].owner == id; }

  // The node or its nearest ancestor that takes touches, stopping below a
  // list. kNoNode if there is none.
  NodeId Owner(NodeId id) const { return facts_[id].owner; }

  // Owner(), or else the node itself: where enabled and focus are read.
  NodeId Control(NodeId id) const {
    return Owner(id) == kNoNode ? id : Owner(id);
  }

  // Whether a touch on it can do anything. A disabled control is often not
  // marked clickable, so it may be a small parent of the node or, in Flutter,
  // what the node closely wraps.
  bool IsEnabled(NodeId id) const;
  // The node if checkable, else the one checkable node in its row, or kNoNode.
  NodeId Toggle(NodeId id) const { return facts_[id].toggle; }

  // The item of a recycling list that holds the node, or kNoNode.
  NodeId Row(NodeId id) const { return facts_[id].row; }

  // The node whose words name this control or row, or kNoNode.
  NodeId Caption(NodeId id) const { return facts_[id].caption; }

  // The first of the node, its owner and its toggle to have `role`, or kNoNode.
  NodeId WithRole(NodeId id, Role role) const;

  // Whether the node has words that can name something. What a field holds, and
  // a switch's ON and OFF, are state and not names.
  bool IsName(NodeId id) const;

 private:
  struct Facts {
    RoleSet roles;
    NodeId owner = kNoNode;
    NodeId toggle = kNoNode;
    NodeId row = kNoNode;
    NodeId caption = kNoNode;
  };

  void FindToggles();
  void FindCaptions();

  const Screen& screen_;
  std::vector<Facts> facts_;
};

// Whether two nodes lie on one rectangle, give or take a pixel or two.
bool SameRectangle(const Node& a, const Node& b);

}  // namespace uiwire::service
