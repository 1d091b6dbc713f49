#include "service/calls/device_context.h"

namespace uiwire::service {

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

DeviceContext::DeviceContext(Device& device, size_t max_queued_actions,
                             size_t max_refs)
    : device_(device),
      refs_(std::make_shared<RefTable>(max_refs)),
      turns_(max_queued_actions,
             "actions queued for this device (--max_queued_actions)"),
      pictures_(max_queued_actions,
                "screenshots queued for this device (--max_queued_actions)"),
      shell_calls_(max_queued_actions,
                   "file, state and command calls queued for this device "
                   "(--max_queued_actions)"),
      camera_({.name = "camera"}) {}

void DeviceContext::PostInTurn(const std::string& lease_id,
                               std::function<void()> job) {
  const std::lock_guard lock(mutex_);
  for (auto other = runners_.begin(); other != runners_.end();) {
    const bool is_spent =
        other->first != lease_id && other->second.Drain(Instant());
    other = is_spent ? runners_.erase(other) : std::next(other);
  }
  runners_.try_emplace(lease_id, ThreadPool::Options{.name = "runner"})
      .first->second.Post(std::move(job));
}

ScenePtr DeviceContext::SceneOf(const Capture& capture) {
  ScenePtr replaced;  // Destroyed outside the lock.
  const std::lock_guard lock(mutex_);
  if (scene_ == nullptr || &scene_->screen() != capture.screen->get()) {
    replaced =
        std::exchange(scene_, std::make_shared<Scene>(*capture.screen, refs_));
  }
  return scene_;
}

ScenePtr DeviceContext::SceneWithWindows(const Capture& capture) {
  ScenePtr scene = SceneOf(capture);
  if (!capture.windows || capture.windows->empty()) return scene;
  return std::make_shared<Scene>(*scene, *capture.windows);
}

std::shared_ptr<SharedExpectation> DeviceContext::Share(
    const std::string& key, const Expectation& expectation) {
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

std::shared_ptr<Picture> DeviceContext::NextPicture() {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Picture> picture = next_picture_.lock();
  if (picture == nullptr) next_picture_ = picture = std::make_shared<Picture>();
  return picture;
}

const absl::StatusOr<std::string>& DeviceContext::Develop(Picture& picture) {
  constexpr Duration kScreenshotLimit = 30s;
  if (picture) return *picture;
  std::unique_lock lock(mutex_);
  next_picture_.reset();
  lock.unlock();
  return picture.emplace(
      worker().driver()->Screenshot(Now() + kScreenshotLimit));
}

}  // namespace uiwire::service
