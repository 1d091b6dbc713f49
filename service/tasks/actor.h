#pragma once

#include <functional>
#include <optional>
#include <string>

#include "service/ops/link.h"
#include "service/query/selector.h"
#include "service/tasks/call.h"

namespace uiwire {

// One readable capture.
struct View {
  CapturePtr capture;
  ScenePtr scene;

  const Screen& screen() const { return scene->screen(); }
};

// An element that is ready for input.
struct Target {
  View view;
  NodeId id = kNoNode;
  Point point;  // A part of it that nothing covers.

  const Node& node() const { return view.screen()[id]; }
  std::string Describe() const;
};

// The steps that actions are made of. Each blocks, and ends by the action's
// deadline or when its task is stopped.
// Threads: the device's runner.
class Actor {
 public:
  // What an action wants of its target, beyond being unique, visible and still.
  struct Needs {
    // Moves from the element that matched to the one to act on.
    std::function<absl::StatusOr<NodeId>(const View&, NodeId)> refine;
    // Whether it must be enabled and uncovered. Unset means always.
    std::function<bool(const Node&)> touches;
    // The controls inside it do not count as covering it.
    bool through_children = false;
  };

  // `timeout` is the request's, if it gave one.
  Actor(Call call, std::optional<Duration> timeout);
  ~Actor();

  // Until when an action with this timeout may wait for its turn and target.
  static Instant ReadyDeadline(const Call& call,
                               std::optional<Duration> timeout);

  // Looks at fresh captures until `check` passes, and otherwise returns the
  // last failure: at the deadline, or at once for one that cannot pass.
  absl::StatusOr<View> Until(
      const std::function<absl::Status(const View&)>& check);

  // As Until(), after input, with a few seconds for the app to catch up.
  absl::StatusOr<View> Confirm(
      const std::function<absl::Status(const View&)>& check,
      Duration patience = 2s);

  // The one visible element that `selector` means in `view`.
  absl::StatusOr<NodeId> Choose(const Selector& selector, const View& view);

  // Waits for a target that passes every check, and notes it in the response.
  absl::StatusOr<Target> AwaitTarget(const Selector& selector,
                                     const Needs& needs);

  // UNSUPPORTED if the device's driver could not send `input` exactly.
  absl::Status Require(const Input& input);

  // The whole display, if the device says.
  absl::StatusOr<std::optional<Rect>> Display();

  // Sends `input` once, unless the deadline passes or the task stops first.
  absl::Status Send(const Input& input);

  // Runs `work` on a socket of its own, while others' captures go on.
  absl::Status Beside(
      const std::function<absl::Status(const ops::Link&)>& work);

  // The first input was held up so long after the checks that it was not sent.
  // The action should start over.
  bool look_went_stale() const { return look_went_stale_; }

  void NoteElement(const View& view, NodeId id);
  void NotePoint(Point point);
  void NoteUnverified(const std::string& check) {
    response_.add_unverified(check);
  }
  v1::ActResponse TakeResponse(std::string summary);

 private:
  absl::StatusOr<CapturePtr> NextCapture(Instant due);
  absl::StatusOr<View> LookUntil(
      const std::function<absl::Status(const View&)>& check,
      std::optional<Duration> patience);
  absl::Status CommitKey();
  // Runs `job` on the worker. If the wait for it ends early, its gate shuts.
  absl::Status OnWorker(std::function<absl::Status(Driver&, const Gate&)> job);

  const Call call_;
  Instant deadline_;
  const Instant deadline_after_input_;
  bool sent_ = false;
  std::optional<Instant> looked_at_;
  bool look_went_stale_ = false;
  v1::ActResponse response_;
};

// Marks a failed check as one that waiting cannot cure.
absl::Status Hopeless(const absl::Status& failure);

}  // namespace uiwire
