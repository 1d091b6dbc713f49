#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "service/base/text.h"
#include "service/base/type_map.h"
#include "service/screen/screen.h"

namespace uiwire::service {

class RefTable;

// A screen, and whatever queries have worked out about it. Callers that share
// a capture share its Scene, so each index is built once, and only if needed.
// Threads: any.
class Scene {
 public:
  // `refs` is the device's table; null for a saved dump.
  explicit Scene(ScreenPtr screen, std::shared_ptr<RefTable> refs = nullptr)
      : screen_(std::move(screen)),
        refs_(std::move(refs)),
        windows_(screen_->windows()) {}

  // The same screen and indexes, with the windows that a driver listed apart.
  Scene(const Scene& scene, std::vector<Window> listed)
      : screen_(scene.screen_),
        refs_(scene.refs_),
        windows_(JoinWindows(screen_->windows(), std::move(listed))),
        indexes_(scene.indexes_) {}

  const Screen& screen() const { return *screen_; }
  RefTable* refs() const { return refs_.get(); }
  // Screen::windows(), then any others that are known. No index may use it.
  const std::vector<Window>& windows() const { return windows_; }

  // The one `Index` of this scene, constructed from it on first use.
  template <typename Index>
  const Index& Get() const {
    return indexes_->Get<Index>(*this);
  }

 private:
  const ScreenPtr screen_;
  const std::shared_ptr<RefTable> refs_;
  const std::vector<Window> windows_;
  const std::shared_ptr<TypeMap> indexes_ = std::make_shared<TypeMap>();
};

using ScenePtr = std::shared_ptr<const Scene>;

// What `text=` reads: the text, or the description of a node with none.
inline absl::string_view LocatorText(const Node& node) {
  return node.text.empty() ? node.content_desc : node.text;
}

// A node's own label: its description, or else its hint.
inline absl::string_view LocatorLabel(const Node& node) {
  return node.content_desc.empty() ? node.hint : node.content_desc;
}

// LocatorText() of every node, folded for comparison. An index of a Scene.
struct FoldedTexts : std::vector<std::string> {
  explicit FoldedTexts(const Scene& scene) {
    reserve(scene.screen().size());
    for (const Node& node : scene.screen().nodes())
      push_back(Fold(LocatorText(node)));
  }
};

}  // namespace uiwire::service
