#include "service/tasks/lane.h"

namespace uiwire {

std::shared_ptr<const Observation> SharedExpectation::Observe(
    const ScenePtr& scene) {
  std::unique_lock lock(mutex_);
  if (scene_.lock() == scene) return observation_;
  // Waiting for a twin's evaluation costs no more than repeating it, unless it
  // is XPath, whose time has no bound.
  if (expectation_.slow()) lock.unlock();
  auto observation =
      std::make_shared<const Observation>(expectation_.Observe(*scene));
  if (expectation_.slow()) lock.lock();
  scene_ = scene;
  return observation_ = std::move(observation);
}

Lane::Lane(Device& device, size_t max_queued_actions, size_t max_refs)
    : device_(device),
      refs_(std::make_shared<RefTable>(max_refs)),
      runner_({.name = "runner", .queue_limit = max_queued_actions}),
      guest_runner_({.name = "guest", .queue_limit = max_queued_actions}),
      camera_({.name = "camera", .queue_limit = max_queued_actions}) {}

ScenePtr Lane::SceneOf(const Capture& capture) {
  ScenePtr replaced;  // Destroyed outside the lock.
  const std::lock_guard lock(mutex_);
  if (scene_ == nullptr || &scene_->screen() != capture.screen->get()) {
    replaced =
        std::exchange(scene_, std::make_shared<Scene>(*capture.screen, refs_));
  }
  return scene_;
}

std::shared_ptr<SharedExpectation> Lane::Share(const std::string& key,
                                               const Expectation& expectation) {
  const std::lock_guard lock(mutex_);
  if (shared_.size() >= sweep_at_size_) {
    absl::erase_if(shared_,
                   [](const auto& entry) { return entry.second.expired(); });
    sweep_at_size_ = 2 * shared_.size() + 16;
  }
  std::weak_ptr<SharedExpectation>& slot = shared_[key];
  std::shared_ptr<SharedExpectation> shared = slot.lock();
  if (shared == nullptr)
    slot = shared = std::make_shared<SharedExpectation>(expectation);
  return shared;
}

const Picture& Lane::PictureSince(Instant not_before) {
  constexpr Duration kScreenshotLimit = 30s;
  if (picture_.started < not_before) {
    picture_.started = Now();
    picture_.png = worker().driver()->Screenshot(Now() + kScreenshotLimit);
  }
  return picture_;
}

}  // namespace uiwire
