#include "service/features/waits/shared_expectation.h"
#include "service/base/stop_check.h"
#include "service/query/near_miss.h"

namespace uiwire::service {

std::shared_ptr<SharedExpectation> SharedExpectation::On(
    DeviceContext& device, const std::string& key,
    const Expectation& expectation) {
  struct Table {
    Mutex mutex;
    absl::flat_hash_map<std::string, std::weak_ptr<SharedExpectation>> by_key
        ABSL_GUARDED_BY(mutex);
    size_t sweep_at_size ABSL_GUARDED_BY(mutex) = 0;
  };
  Table& table = device.feature_data().Get<Table>();
  const MutexLock lock(table.mutex);
  if (table.by_key.size() >= table.sweep_at_size) {
    absl::erase_if(table.by_key, [](auto& e) { return e.second.expired(); });
    table.sweep_at_size = 2 * table.by_key.size() + 16;
  }
  std::weak_ptr<SharedExpectation>& slot = table.by_key[key];
  std::shared_ptr<SharedExpectation> shared = slot.lock();
  if (!shared) slot = shared = std::make_shared<SharedExpectation>(expectation);
  return shared;
}

std::shared_ptr<const Observation> SharedExpectation::Observe(
    const ScenePtr& scene) {
  MutexLock lock(mutex_);
  if (scene_.lock() == scene) return observation_;
  // Waiting for a twin's evaluation costs no more than repeating it, unless it
  // is slow, when the twin's call may be the one to end it.
  std::optional<Observation> seen;
  if (expectation_.slow()) {
    lock.unlock();
    seen = expectation_.Observe(*scene);
    if (!CheckStop().ok())
      return std::make_shared<const Observation>(*std::move(seen));
    lock.lock();
  }
  scene_ = scene;
  return observation_ = std::make_shared<const Observation>(
             seen ? *std::move(seen) : expectation_.Observe(*scene));
}

std::string SharedExpectation::Miss(const ScenePtr& scene) {
  const MutexLock lock(miss_mutex_);
  if (std::exchange(missed_, scene).lock() != scene)
    miss_ = DescribeMiss(*scene, *expectation_.selector());
  return miss_;
}

}  // namespace uiwire::service
