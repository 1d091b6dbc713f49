#pragma once

#include "service/calls/device_context.h"
#include "service/query/condition.h"

namespace uiwire::service {

// An expectation that any number of waits on one device have in common. It is
// evaluated once for each distinct screen. Threads: any.
class SharedExpectation {
 public:
  // `key` is equal for expectations that mean the same.
  static std::shared_ptr<SharedExpectation> On(DeviceContext& device,
                                               const std::string& key,
                                               const Expectation& expectation);
  explicit SharedExpectation(Expectation expectation)
      : expectation_(std::move(expectation)) {}

  const Expectation& expectation() const { return expectation_; }
  std::shared_ptr<const Observation> Observe(const ScenePtr& scene);
  // DescribeMiss() for its selector.
  std::string Miss(const ScenePtr& scene);

 private:
  const Expectation expectation_;
  Mutex mutex_;
  std::weak_ptr<const Scene> scene_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<const Observation> observation_ ABSL_GUARDED_BY(mutex_);
  Mutex miss_mutex_;
  std::weak_ptr<const Scene> missed_ ABSL_GUARDED_BY(miss_mutex_);
  std::string miss_ ABSL_GUARDED_BY(miss_mutex_);
};

}  // namespace uiwire::service
