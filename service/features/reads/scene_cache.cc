#include "service/features/reads/scene_cache.h"

#include "service/features/logs/crash_monitor.h"
#include "service/query/refs.h"

namespace uiwire::service {
namespace {

struct SharedRefs {
  explicit SharedRefs(size_t limit)
      : table(std::make_shared<RefTable>(limit)) {}
  const std::shared_ptr<RefTable> table;
};

struct SceneCache {
  Mutex mutex;
  ScenePtr scene ABSL_GUARDED_BY(mutex);
};

}  // namespace

ScenePtr SceneOf(DeviceContext& device, const Capture& capture) {
  NoteAppInFront(device, capture);
  auto& cache = device.feature_data().Get<SceneCache>();
  // A ref must not name another element after a replug.
  const auto& refs =
      device.record().data.Get<SharedRefs>(device.limits().max_refs).table;
  ScenePtr replaced;  // Destroyed outside the lock.
  const MutexLock lock(cache.mutex);
  if (!cache.scene || &cache.scene->screen() != capture.screen->get()) {
    replaced = std::exchange(cache.scene,
                             std::make_shared<Scene>(*capture.screen, refs));
  }
  return cache.scene;
}

ScenePtr SceneWithWindows(DeviceContext& device, const Capture& capture) {
  ScenePtr scene = SceneOf(device, capture);
  if (!capture.windows || capture.windows->empty()) return scene;
  return std::make_shared<Scene>(*scene, *capture.windows);
}

}  // namespace uiwire::service
