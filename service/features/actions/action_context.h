#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>

#include "service/calls/call.h"
#include "service/calls/session.h"
#include "service/features/rules/checkpoint.h"
#include "service/query/layout/touch_point.h"
#include "service/query/selector.h"

namespace uiwire::service {

// A request's position, in pixels or in hundredths of some area.
struct Position {
  Point value;
  bool percent = false;

  // In pixels from the area's top left corner.
  Point Within(const Rect& area) const;
};

// What a request says of an action's time.
struct ActionTimeouts {
  std::optional<Duration> whole;
  std::optional<Duration> ready;  // Only without `whole`.
  Duration max_age{};
  Duration usual_whole = 120s;  // Once input has begun, without `whole`.
};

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

  ScreenPtr reread;  // If set, the element alone, as it was read later.

  const Node& node() const { return reread ? (*reread)[0] : view.screen()[id]; }
  // Its `tree` is zero if the driver cannot read one node again.
  NodeHandle handle() const { return {view.capture->tree, id}; }
  std::string Describe() const;
};

// The steps that actions are made of. Each blocks, and ends by the action's
// deadline or when its call is stopped.
// Threads: the device's runner.
class ActionContext {
 public:
  // What an action wants of its target, beyond being unique, visible and still.
  struct Needs {
    // Moves from the element that matched to the one to act on.
    std::function<absl::StatusOr<NodeId>(const View&, NodeId)> refine;
    // Whether it must be enabled and uncovered. Unset means always.
    std::function<bool(const Node&)> touches;
    // Whether it may be used at once, with no check at all. Unset means never.
    std::function<bool(const Screen&, NodeId)> is_ready;
    Touch touch = Touch::kTap;
    // The one point to touch, from its top left corner.
    std::optional<Position> offset;
  };

  // `restarts` is how often the action has had to start over.
  ActionContext(Call call, const ActionTimeouts& timeouts, int restarts = 0);
  ~ActionContext();

  // Until when an action may wait for its turn and target.
  static Instant ReadyDeadline(const Call& call,
                               const ActionTimeouts& timeouts);

  // Looks at fresh captures until `check` passes, and otherwise returns the
  // last failure: at the deadline, or at once for one that cannot pass.
  absl::StatusOr<View> Until(
      const std::function<absl::Status(const View&)>& check);

  // As Until(), after input, with a few seconds for the app to catch up.
  absl::StatusOr<View> Confirm(
      const std::function<absl::Status(const View&)>& check,
      Duration grace = 2s);

  // One fresh capture, for an action that can do without. Unset if it is
  // unreadable or slow in coming.
  absl::StatusOr<std::optional<View>> TryCapture();

  // Has the captures list the other windows too, until the next input.
  void WantWindows() { wants_windows_ = true; }

  // As above, but only for a capture that proves the screen still, since any
  // other is followed by a second.
  void WantWindowsIfStill() { may_touch_ = true; }

  // Has every capture list the apps' windows, so that it can be whole.
  void WantWholeScreens() { wants_whole_screens_ = true; }

  absl::StatusOr<Matches> Match(const Selector& selector, const View& view);
  // The one visible element that `selector` means in `view`.
  absl::StatusOr<NodeId> Choose(const Selector& selector, const View& view);

  // Waits for a target that passes every check, and notes it in the response.
  absl::StatusOr<Target> AwaitTarget(const Selector& selector,
                                     const Needs& needs);

  // Reads only the target, for a moment, until `agrees` accepts it. Null if it
  // does not, or if the driver cannot, and captures must then decide.
  ScreenPtr Reread(const Target& target,
                   const std::function<bool(const Screen&)>& agrees);
  // See Driver::HasFocus().
  bool HasFocus(const Target& field);

  // Waits until `agrees` accepts the target's state after input. If the input
  // took it off the screen, as a last digit may, `check` is unverified.
  absl::StatusOr<Confirmation> ReadBack(
      const Target& target, const std::string& check,
      const std::function<absl::Status(const Screen&, NodeId)>& agrees);

  // UNSUPPORTED if the device's driver could not send `input` exactly.
  absl::Status Require(const Input& input);
  // The same for anything else that the worker does. `check` changes nothing.
  absl::Status Require(std::function<absl::Status(DeviceConnection&)> check);

  // The same, for a question.
  template <typename T>
  absl::StatusOr<T> Ask(std::function<T(DeviceConnection&)> question) {
    const auto answer = std::make_shared<T>();
    RETURN_IF_ERROR(Require([=](DeviceConnection& device) {
      *answer = question(device);
      return absl::OkStatus();
    }));
    return *answer;
  }
  // What onlookers are told that it waits for. It is borrowed.
  void set_awaited(const TaskStore::Expectations& awaited) {
    awaited_ = &awaited;
  }
  void set_rules(std::shared_ptr<Checkpoint> rules) {
    rules_ = std::move(rules);
  }
  // Send() then sends nothing to a lock screen.
  void RequireUnlocked() { needs_unlocked_ = true; }
  // Until the app has had a few frames to act on the last input.
  absl::Status AwaitFirstFrames();
  // Spends that time on the capture for a batch's next step, if `target` can be
  // read back without one. Only for a fill, which must see its field take focus
  // and hold the text, and so cannot pass on a screen that has since changed.
  absl::Status LookAhead(const Target& target);
  void RememberSecret(absl::string_view secret) {
    call_.store->RememberSecret(*call_.device->typed(), secret);
  }
  const std::string& lease_id() const { return call_.lease_id; }
  Instant Now() const { return call_.Now(); }

  // The whole display, if the device says.
  absl::StatusOr<std::optional<Rect>> Display();

  // Sends `input` once, unless the deadline passes or the call stops first.
  // Where the driver can, the device first checks the last AwaitTarget()'s
  // target again or, for text, that `field` has focus.
  absl::Status Send(const Input& input, const Target* field = nullptr);

  // As Send(), for a change that the device reads back itself. `change` runs on
  // the worker, which may outlive this call, so it must own what it uses.
  using Change = std::function<absl::StatusOr<Confirmation>(DeviceConnection&,
                                                            const Gate&)>;
  absl::StatusOr<Confirmation> Make(Change change);

  // Before a change that is not to outlast a lease. `undo` runs only under one.
  absl::Status NoteToUndo(const std::function<absl::StatusOr<Note>()>& undo) {
    return call_.observer->BeforeChange(call_, undo);
  }
  void Keep(Note::Kind kind, const std::string& value) {
    call_.observer->Keep(kind, value);
  }
  absl::Status NoteSetting(const Setting& setting);
  // As Make(). Under a lease, it is put back when that ends.
  absl::StatusOr<Confirmation> ChangeSetting(const Setting& setting);

  DeviceContext& device() const { return *call_.device; }

  // Runs `work(Part&, const Gate&)` apart from the worker, while captures go
  // on.
  template <typename Part, typename Work>
  auto With(const Work& work) {
    call_.device->worker().EndHold();
    return WithPart<Part>(call_, deadline_after_input_,
                          [&](Part& part, const Session& session) {
                            return work(part, session.gate);
                          });
  }

  // The first input was not sent, since it was held up long after the checks,
  // or its target had changed. The action should start over.
  bool capture_went_stale() const { return capture_went_stale_; }

  bool sent() const { return sent_; }

  void NoteElement(const View& view, NodeId id);
  void NotePoint(Point point);
  void NoteText(std::string text) { response_.add_texts(std::move(text)); }
  // For a check before input that could not be made.
  void NoteUnverified(const std::string& check) {
    checks_ = checks_.And(Confirmation::Unverified(check));
  }
  v1::ActResponse TakeResponse(Outcome outcome);

 private:
  // The earliest time for the second sample of stillness on a device.
  struct SettlingAfterInput {
    std::atomic<Instant> until;
  };

  absl::StatusOr<CapturePtr> NextCapture(Instant due, Instant deadline);
  Instant SecondSampleDue(const Capture& first) const;
  void NoteLook(const std::string& observed, const Capture& capture, int polls);
  View ViewOf(const CapturePtr& capture);
  // When to look again, if a rule is dealing with this screen.
  absl::StatusOr<std::optional<Instant>> RunRules(const View& view);
  absl::StatusOr<View> CaptureUntil(
      const std::function<absl::Status(const View&)>& check,
      std::optional<Duration> grace, Instant first_due = {});
  // Runs `job` on the worker. If the wait for it ends early, its gate shuts.
  absl::Status OnWorker(
      std::function<absl::Status(DeviceConnection&, const Gate&)> job,
      bool only_reads);
  // The same, for a job that has an answer.
  template <typename T>
  absl::StatusOr<T> AskWorker(
      std::function<absl::StatusOr<T>(DeviceConnection&, const Gate&)> job,
      bool only_reads = true) {
    const auto answer = std::make_shared<absl::StatusOr<T>>();
    RETURN_IF_ERROR(OnWorker(
        [answer, job](DeviceConnection& device, const Gate& gate) {
          return (*answer = job(device, gate)).status();
        },
        only_reads));
    return *answer;
  }
  // Before any input.
  absl::Status BeginChange();
  absl::Status CheckUnlocked();
  // Asks the browser, which alone knows of clip paths, rotation and backdrops.
  // Returns whether it said.
  absl::StatusOr<bool> CheckHitInPage(const Target& target);

  const Call call_;
  Instant deadline_;
  const Instant deadline_after_input_;
  const int restarts_;
  Duration max_age_;  // For the first capture only.
  const TaskStore::Expectations* awaited_ = nullptr;
  std::shared_ptr<Checkpoint> rules_;
  NodeHandle to_recheck_;
  bool sent_ = false;
  bool picked_among_several_ = false;  // In the last Choose().
  bool wants_windows_ = false;
  bool wants_whole_screens_ = false;
  bool may_touch_ = false;  // The next capture may be the last before a touch.
  Instant windows_asked_at_;
  bool keyboard_is_up_ = false;  // As of then.
  bool is_target_missing_ = false;
  bool needs_unlocked_ = false;
  bool is_locked_ = false;  // As of the last capture.
  CapturePtr listed_;       // The last that came with the apps' windows.
  std::optional<Instant> captured_at_;
  bool capture_went_stale_ = false;
  Confirmation checks_ = Confirmation::Confirmed();
  v1::ActResponse response_;
};

// NOT_CONFIRMED, with `check` in the details.
absl::Status Disagrees(absl::string_view check, const Target& target,
                       absl::string_view problem);

// Marks a failed check as one that waiting cannot cure.
inline absl::Status Permanent(const absl::Status& failure) {
  return Error(failure).Because(Cause::kPermanent);
}

}  // namespace uiwire::service
