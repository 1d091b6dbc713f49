#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "service/base/quota.h"
#include "service/base/thread_pool.h"
#include "service/devices/registry.h"
#include "service/query/condition.h"
#include "service/query/refs.h"
#include "service/tasks/typed_text.h"

namespace uiwire::service {

// An expectation that any number of waits have in common. It is evaluated once
// for each distinct screen. Threads: any.
class SharedExpectation {
 public:
  explicit SharedExpectation(Expectation expectation)
      : expectation_(std::move(expectation)) {}

  const Expectation& expectation() const { return expectation_; }
  std::shared_ptr<const Observation> Observe(const ScenePtr& scene);

 private:
  const Expectation expectation_;
  std::mutex mutex_;
  std::weak_ptr<const Scene> scene_;
  std::shared_ptr<const Observation> observation_;
};

// A PNG file that all who asked before it was started share.
using Picture = std::optional<absl::StatusOr<std::string>>;

// What the calls on one device have in common. Threads: any.
class DeviceContext {
 public:
  DeviceContext(Device& device, size_t max_queued_actions, size_t max_refs);

  Worker& worker() { return device_.worker; }
  const std::string& serial() const { return device_.serial; }
  const std::string& qualified_name() const { return device_.qualified_name; }

  // Runs actions and batches, one at a time, in arrival order. Each lease has a
  // turn of its own, since nothing queued under another can send input while it
  // is in force.
  void PostInTurn(const std::string& lease_id, std::function<void()> job);

  // Places in the queues of PostInTurn() and camera().
  Quota& turns() { return turns_; }
  Quota& pictures() { return pictures_; }

  // Takes screenshots, so that a stuck device holds up only its own.
  ThreadPool& camera() { return camera_; }

  // Work on sockets of its own. Each kind has its own threads, so that long
  // commands and transfers keep no other kind waiting.
  enum class Queue { kState, kFiles, kCommands };
  ThreadPool& PoolFor(Queue queue) { return chores_[static_cast<int>(queue)]; }
  Quota& shell_calls() { return shell_calls_; }
  std::timed_mutex& renaming() { return renaming_; }

  const std::shared_ptr<TypedText>& typed() const { return typed_; }

  // `capture` must have a screen.
  ScenePtr SceneOf(const Capture& capture);
  // The same, with any windows that the driver listed apart.
  ScenePtr SceneWithWindows(const Capture& capture);

  // `key` is equal for expectations that mean the same.
  std::shared_ptr<SharedExpectation> Share(const std::string& key,
                                           const Expectation& expectation);

  // The picture that will be taken next.
  std::shared_ptr<Picture> NextPicture();
  // Takes it, unless an earlier job has. Only from a job of camera().
  const absl::StatusOr<std::string>& Develop(Picture& picture);

 private:
  Device& device_;
  const std::shared_ptr<RefTable> refs_;
  const std::shared_ptr<TypedText> typed_ = std::make_shared<TypedText>();
  std::mutex mutex_;
  ScenePtr scene_;
  absl::flat_hash_map<std::string, std::weak_ptr<SharedExpectation>> shared_;
  size_t sweep_at_size_ = 0;
  std::weak_ptr<Picture> next_picture_;
  Quota turns_;
  Quota pictures_;
  Quota shell_calls_;
  std::timed_mutex renaming_;
  std::map<std::string, ThreadPool> runners_;
  ThreadPool camera_;
  ThreadPool chores_[3] = {ThreadPool({.name = "state", .threads = 2}),
                           ThreadPool({.name = "files", .threads = 4}),
                           ThreadPool({.name = "command", .threads = 8})};
};

}  // namespace uiwire::service
