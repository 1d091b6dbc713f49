// The part of ActionContext that finds a target, checks it and reads it back.

#include "service/calls/operation.h"
#include "service/features/actions/action_context.h"
#include "service/features/reads/scene_cache.h"
#include "service/query/layout/controls.h"
#include "service/query/near_miss.h"
#include "service/query/refs.h"
#include "service/query/target.h"
#include "service/screen/element.h"
#include "service/screen/system_screens.h"

namespace uiwire::service {
namespace {

// How long an earlier capture may serve as the first sample of stillness.
constexpr Duration kRecent = 1s;
// An app takes a few frames to show what input did.
constexpr Duration kRereadFor = 250ms;

absl::StatusOr<TouchPoint> CheckTouchable(const Scene& scene, NodeId id,
                                          const ActionContext::Needs& needs) {
  const Screen& screen = scene.screen();
  if (!scene.Get<Controls>().IsEnabled(id)) {
    return FailedCheck("enabled", DescribeNode(screen, id) + " is disabled",
                       "Check that the earlier steps enable it.");
  }
  if (!needs.offset) return FindTouchPoint(scene, id, needs.touch);
  const Rect& bounds = screen[id].bounds;
  const Point offset = needs.offset->Within(bounds);
  const Point point = {bounds.left + offset.x, bounds.top + offset.y};
  if (screen[id].shown.Contains(point))
    return CheckTouchPoint(scene, id, point, needs.touch);
  return NotVisible(
      absl::StrCat("the offset is outside the visible part of ",
                   DescribeNode(screen, id), ", which is ",
                   FormatRect(screen[id].shown)),
      "Give an offset in pixels from the element's top left corner.");
}

// A keyboard whose place is unknown may lie over anything.
bool MayBeUnderKeyboard(const View& view) {
  if (!view.capture->windows && !view.screen().has_all_windows())
    return FocusedField(view.screen()) != kNoNode;
  const Window* keyboard = FindKeyboard(view.scene->windows());
  return keyboard != nullptr && keyboard->bounds.empty();
}

absl::Status PhoneIsLocked() {
  return FailedCheck("unlocked", "the phone is locked", "Unlock the phone.");
}

}  // namespace

absl::StatusOr<Matches> ActionContext::Match(const Selector& selector,
                                             const View& view) {
  const auto match = [selector, scene = view.scene] {
    return selector.Match(*scene);
  };
  const auto offloaded = [&](Done<Matches> done) {
    Offload<Matches>(call_, call_.runtime->slow_queries, call_.owner(),
                     deadline_, match, std::move(done));
  };
  return selector.slow() ? Await<Matches>(offloaded) : match();
}

absl::StatusOr<NodeId> ActionContext::Choose(const Selector& selector,
                                             const View& view) {
  const absl::StatusOr<Matches> matches = Match(selector, view);
  if (CauseOf(matches.status()) == Cause::kUnreadable) return matches.status();
  if (!matches.ok()) return Permanent(matches.status());
  absl::StatusOr<NodeId> id = ChooseTarget(*view.scene, selector, *matches);
  picked_among_several_ =
      selector.pick_first() && HasSeveralTargets(*view.scene, *matches);
  const v1::Reason reason = ReasonOf(id.status());
  is_target_missing_ = reason == v1::REASON_ELEMENT_NOT_FOUND;
  // iOS calls what its keyboard covers not visible.
  if (reason != v1::REASON_ELEMENT_NOT_FOUND &&
      reason != v1::REASON_NOT_ACTIONABLE)
    return id;
  Error missing(id.status());
  if (reason == v1::REASON_ELEMENT_NOT_FOUND) {
    if (IsLockScreen(view.screen())) return PhoneIsLocked();
    missing.Append("; the screen was " + SummarizeScreen(*view.scene));
  }
  const Capture& fullest = listed_ && listed_->screen == view.capture->screen
                               ? *listed_
                               : *view.capture;
  if (const std::string why =
          fullest.coverage.WhyPartial(view.screen(), selector.window());
      !why.empty())
    missing.Append("; " + why).Because(Cause::kUnreadable);
  if (fullest.coverage.windows == Coverage::kUnanswered)
    missing.Append(" (not verified: windows)").Detail("unverified", "windows");
  if (!keyboard_is_up_) return missing;
  return missing.Append("; the keyboard is up, and hide_keyboard closes it")
      .Remedy(
          "Close the keyboard with hide_keyboard, or scroll to the element.");
}

absl::StatusOr<bool> ActionContext::CheckHitInPage(const Target& target) {
  const Page* page = PageOf(target.view.screen(), target.id);
  if (page == nullptr) return true;
  ASSIGN_OR_RETURN(
      const std::optional<int> hit,
      Ask<std::optional<int>>(
          [source = page->source, at = target.point](DeviceConnection& device) {
            return device.HitTest(source, at);
          }));
  if (!hit || Reaches(target.view.screen(), *hit, target.id,
                      target.view.scene->Get<Controls>().Control(target.id)))
    return hit.has_value();
  return FailedCheck("covered",
                     target.Describe() +
                         " is covered or clipped: the page would give a touch "
                         "there to another element",
                     "Dismiss what covers it, or give an offset.");
}

absl::StatusOr<Target> ActionContext::AwaitTarget(const Selector& selector,
                                                  const Needs& needs) {
  Target target;
  std::optional<Rect> previous_bounds;
  uint64_t sampled = 0;
  bool maybe_covered = false;
  may_touch_ = true;
  const auto check = [&](const View& view) -> absl::Status {
    // One capture is not two samples.
    const bool is_new =
        std::exchange(sampled, view.capture->id) != view.capture->id;
    std::optional<Rect> before = std::exchange(previous_bounds, std::nullopt);
    if (!is_new) before.reset();

    const absl::StatusOr<NodeId> id = Choose(selector, view);
    // While the target is missing, it is enough to know of the keyboard
    // roughly.
    wants_windows_ = id.ok() || Now() > windows_asked_at_ + 1s;
    if (ReasonOf(id.status()) == v1::REASON_STALE_REF)
      return Permanent(id.status());
    RETURN_IF_ERROR(id.status());
    target = {view, *id};
    if (needs.refine) {
      ASSIGN_OR_RETURN(target.id, needs.refine(view, *id));
    }
    maybe_covered = false;
    if (needs.is_ready && needs.is_ready(view.screen(), target.id))
      return absl::OkStatus();
    previous_bounds = target.node().bounds;
    target.point = target.node().shown.center();
    if (!needs.touches || needs.touches(target.node())) {
      ASSIGN_OR_RETURN(const TouchPoint touch,
                       CheckTouchable(*view.scene, target.id, needs));
      target.point = touch.point;
      maybe_covered = touch.maybe_covered || MayBeUnderKeyboard(view);
    }
    // The device's own check is the second sample, unless that has just failed.
    const bool will_recheck = view.capture->tree != 0 && restarts_ == 0;
    if (view.capture->proves_still || will_recheck ||
        before == previous_bounds) {
      if (needs.touch != Touch::kTap ||
          (needs.touches && !needs.touches(target.node())))
        return absl::OkStatus();
      ASSIGN_OR_RETURN(const bool is_sure, CheckHitInPage(target));
      maybe_covered |= !is_sure;
      return absl::OkStatus();
    }
    return NotStill(target.Describe() + " was not seen still",
                    "Wait for the animation to end, or turn animations off.");
  };
  Instant first_due;
  if (const CapturePtr recent =
          call_.device->worker().Latest(call_.wants_pages());
      recent && Now() - recent->ended < kRecent && !recent->proves_still &&
      recent->tree == 0) {
    // Only for the bounds that it notes.
    check({recent, SceneOf(*call_.device, *recent)}).IgnoreError();
    wants_windows_ = previous_bounds.has_value();
    if (previous_bounds) first_due = SecondSampleDue(*recent);
  }
  RETURN_IF_ERROR(CaptureUntil(check, std::nullopt, first_due).status());
  to_recheck_ = target.handle();
  if (to_recheck_.tree != 0) RETURN_IF_ERROR(AwaitFirstFrames());
  NoteElement(target.view, target.id);
  if (maybe_covered) NoteUnverified("covered");
  return target;
}

absl::Status ActionContext::CheckUnlocked() {
  if (!captured_at_) {
    ASSIGN_OR_RETURN(const std::optional<View> view, TryCapture());
    if (!view) NoteUnverified("unlocked");
  }
  return is_locked_ ? PhoneIsLocked() : absl::OkStatus();
}

ScreenPtr ActionContext::Reread(
    const Target& target, const std::function<bool(const Screen&)>& agrees) {
  const NodeHandle node = target.handle();
  for (const Instant limit = Now() + kRereadFor;
       node.tree != 0 && Now() < limit;) {
    ScreenPtr alone =
        AskWorker<ScreenPtr>([node](DeviceConnection& device, const Gate&) {
          return device.driver().ReadNode(node);
        }).value_or(nullptr);
    if (alone == nullptr || agrees(*alone)) return alone;
    if (!SleepUntil(call_, Now() + 15ms).ok()) break;
  }
  return nullptr;
}

bool ActionContext::HasFocus(const Target& field) {
  return AskWorker<bool>([field](DeviceConnection& device, const Gate&) {
           return device.driver().HasFocus(field.node());
         })
      .value_or(false);
}

absl::StatusOr<Confirmation> ActionContext::ReadBack(
    const Target& target, const std::string& check,
    const std::function<absl::Status(const Screen&, NodeId)>& agrees) {
  if (Reread(target,
             [&](const Screen& alone) { return agrees(alone, 0).ok(); }))
    return Confirmation::Confirmed();
  bool gone = false;
  absl::Status outcome =
      Confirm([&](const View& view) {
        const NodeId id = FindAgain(*target.view.scene, target.id, *view.scene);
        gone = id == kNoNode;
        return gone ? Disagrees(check, target, "is gone")
                    : agrees(view.screen(), id);
      }).status();
  if (gone && ReasonOf(outcome) == v1::REASON_NOT_CONFIRMED)
    return Confirmation::Unverified(check);
  RETURN_IF_ERROR(outcome);
  return Confirmation::Confirmed();
}

}  // namespace uiwire::service
