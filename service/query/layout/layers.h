#pragma once

#include <functional>
#include <vector>

#include "service/query/layout/scene.h"

namespace uiwire::service {

// The order in which a screen's nodes are drawn, and so what lies over each.
// An index of a Scene.
class Layers {
 public:
  // How a node treats a touch that is meant for something under it.
  enum class Effect : uint8_t {
    kNone,
    // A layer as large as the window, with words or controls. It may be a page,
    // or only the transparent parent of a sheet.
    kPage,
    // A smaller container with words or controls, such as a bar, or words
    // alone. The tree does not say whether it takes touches.
    kPanel,
    kTakesTouch,
  };

  explicit Layers(const Scene& scene);

  Effect EffectOf(NodeId id) const { return effects_[id]; }

  // Calls `visit`, until it returns false, with each node that has an effect,
  // overlaps `area`, and is drawn after `id`. Those inside `id` come first.
  void ForEachOver(NodeId id, const Rect& area,
                   const std::function<bool(NodeId)>& visit) const;

 private:
  void FindDrawingOrder();
  void RaiseFixedBars(const Scene& scene);
  void FindEffects(const Scene& scene);

  const Screen& screen_;
  std::vector<Effect> effects_;
  std::vector<NodeId> drawn_;   // From the bottom to the top.
  std::vector<int> positions_;  // Of each node in `drawn_`.
  // A binary tree over `drawn_`, stored as a heap. Each entry encloses the
  // nodes below it that have an effect, so a search skips most of a large
  // screen.
  std::vector<Rect> extents_;
};

}  // namespace uiwire::service
