#include "service/features/actions/action_context.h"

#include "service/calls/poll.h"
#include "service/features/reads/scene_cache.h"
#include "service/query/unique_locator.h"
#include "service/screen/element.h"

namespace uiwire::service {
namespace {

constexpr Duration kDefaultReadyTimeout = 10s;

constexpr Duration kRetryInterval = 100ms;
constexpr Duration kLongestUnreadable = 8s;  // In a read-back.
// Two frames, so that a moving element shows other bounds.
constexpr Duration kStillnessInterval = 35ms;
// Ends with the first fresh capture from `due` on, or with null at the
// deadline.
class NextCapturePoll final : public Poll<CapturePtr> {
 public:
  NextCapturePoll(const Call& call, Done<CapturePtr> done)
      : Poll(call, std::move(done), nullptr) {}

 private:
  void Evaluate(const CapturePtr& capture) override { Finish(capture); }
  absl::StatusOr<CapturePtr> Expired() override { return CapturePtr(); }
};

std::string FirstLine(const absl::Status& problem) {
  return OneLine(problem.message().substr(0, problem.message().find('\n')));
}

}  // namespace

absl::Status Disagrees(absl::string_view check, const Target& target,
                       absl::string_view problem) {
  return NotConfirmed(check, target.Describe(), " ", problem);
}

Point Position::Within(const Rect& area) const {
  if (!percent) return value;
  const auto share = [](int64_t size, int hundredths) {
    return static_cast<int>(std::min(size * hundredths / 100, size - 1));
  };
  return {share(area.width(), value.x), share(area.height(), value.y)};
}

std::string Target::Describe() const { return DescribeNode(view.screen(), id); }

ActionContext::ActionContext(Call call, const ActionTimeouts& timeouts,
                             int restarts)
    : call_(std::move(call)),
      deadline_(ReadyDeadline(call_, timeouts)),
      deadline_after_input_(
          call_.DeadlineAfter(timeouts.whole.value_or(timeouts.usual_whole))),
      restarts_(restarts),
      max_age_(restarts == 0 ? call_.MaxAge(timeouts.max_age) : 0s) {}

ActionContext::~ActionContext() { call_.device->worker().EndHold(); }

Instant ActionContext::ReadyDeadline(const Call& call,
                                     const ActionTimeouts& timeouts) {
  return call.DeadlineAfter(
      timeouts.whole.value_or(timeouts.ready.value_or(kDefaultReadyTimeout)));
}

absl::StatusOr<CapturePtr> ActionContext::NextCapture(Instant due,
                                                      Instant deadline) {
  // One that lacks the other windows could not show what covers a target.
  if (const Duration max_age = std::exchange(max_age_, 0s);
      max_age > 0s && !sent_ && !wants_whole_screens_ && due <= Now()) {
    const CapturePtr recent =
        call_.device->worker().Latest(call_.wants_pages());
    if (recent && recent->started >= call_.started - max_age &&
        (recent->windows_were_asked || (*recent->screen)->has_all_windows()))
      return recent;
  }
  Worker::Interest interest = {.not_before = std::max(due, Now()),
                               .may_act = true};
  if (wants_windows_) {
    interest.wants_windows = [](const Reading&) { return true; };
  } else if (may_touch_) {
    // Any other capture must be followed by a second, to show stillness.
    interest.wants_windows = [](const Reading& reading) {
      return reading.proves_still || reading.tree != 0;
    };
  }
  if (wants_whole_screens_) {
    interest.wants_app_windows = [](const Reading&) { return true; };
  } else if (is_target_missing_) {
    // Once for each screen, since the target may be in a window that is not
    // read.
    interest.wants_app_windows = [listed = listed_](const Reading& reading) {
      return listed == nullptr || listed->screen != reading.screen;
    };
  }
  call_.device->worker().EndHold();
  return Await<CapturePtr>([&](Done<CapturePtr> done) {
    std::make_shared<NextCapturePoll>(call_, std::move(done))
        ->Start(deadline, interest);
  });
}

Instant ActionContext::SecondSampleDue(const Capture& first) const {
  return std::max(
      first.started + kStillnessInterval,
      call_.device->feature_data().Get<SettlingAfterInput>().until.load());
}

View ActionContext::ViewOf(const CapturePtr& capture) {
  View view = {capture, SceneWithWindows(*call_.device, *capture)};
  capture->FillSnapshot(*response_.mutable_snapshot());
  captured_at_ = capture->ended;
  is_locked_ =
      std::ranges::count(capture->coverage.gaps, v1::GAP_LOCK_SCREEN) > 0;
  if (capture->coverage.windows != Coverage::kUnasked) listed_ = capture;
  if (capture->windows_were_asked) windows_asked_at_ = capture->ended;
  if (capture->windows_were_asked || view.screen().has_all_windows())
    keyboard_is_up_ = FindKeyboard(view.scene->windows()) != nullptr;
  return view;
}

absl::StatusOr<std::optional<Instant>> ActionContext::RunRules(
    const View& view) {
  using Due = std::optional<Instant>;
  if (rules_ == nullptr || call_.lease_id.empty()) return Due();
  return AwaitOperation<Due>(
      call_, deadline_, Due(deadline_), [&](auto operation) {
        if (!rules_->Holds(
                view.capture, view.scene,
                {[operation] { return !operation->ended(); },
                 [operation](Instant due) { operation->Finish(Due(due)); }}))
          operation->Finish(Due());
      });
}

absl::StatusOr<std::optional<View>> ActionContext::TryCapture() {
  ASSIGN_OR_RETURN(const CapturePtr capture,
                   NextCapture(Now(), Now() + (deadline_ - Now()) * 3 / 4));
  if (capture == nullptr || !capture->readable()) return std::nullopt;
  return ViewOf(capture);
}

// `polls` is zero unless it is waiting for its target.
void ActionContext::NoteLook(const std::string& observed,
                             const Capture& capture, int polls) {
  if (polls > 0 && call_.record && !observed.empty()) {
    v1::WaitProgress progress;
    progress.set_poll_count(polls);
    *progress.mutable_elapsed() = ToProto(Now() - call_.started);
    progress.set_observed(observed);
    call_.device->typed()->Scrub(*progress.mutable_observed());
    progress.set_task_id(call_.context->id());
    call_.store->NoteWaitProgress(*call_.record, progress);
  }
  call_.NoteSeen(observed, capture);
}

absl::StatusOr<View> ActionContext::CaptureUntil(
    const std::function<absl::Status(const View&)>& check,
    std::optional<Duration> grace, Instant first_due) {
  absl::Status problem;
  std::optional<Instant> give_up_from;
  Instant unreadable_until = Instant::max();
  const bool awaits =
      !grace && !sent_ && awaited_ != nullptr && !awaited_->empty();
  if (awaits) call_.NoteWaiting(deadline_, *awaited_, /*may_time_out=*/false);
  int polls = 0;
  for (Instant due = first_due;;) {
    ASSIGN_OR_RETURN(const CapturePtr capture, NextCapture(due, deadline_));
    if (capture == nullptr) break;
    polls += awaits;
    const absl::Status last = std::exchange(problem, capture->Unreadable());
    if (problem.ok()) {
      unreadable_until = Instant::max();
      const View view = ViewOf(capture);
      ASSIGN_OR_RETURN(const std::optional<Instant> later, RunRules(view));
      if (later) {
        problem = Error(v1::REASON_TIMEOUT, Checkpoint::kBusy)
                      .Because(Cause::kUnreadable);
        NoteLook(Checkpoint::kBusy, *capture, polls);
        due = *later;
        continue;
      }
      problem = check(view);
      NoteLook(FirstLine(problem), *capture, polls);
      if (problem.ok() && awaits &&
          call_.NoteWaitPassed(/*could_have_timed_out=*/true))
        response_.set_close_call(true);
      if (problem.ok()) return view;
      if (CauseOf(problem) == Cause::kPermanent) return problem;
      // A check that the deadline cut short says less than the one before it.
      if (!sent_ && !last.ok() && ReasonOf(problem) == v1::REASON_TIMEOUT &&
          Now() >= deadline_) {
        problem = last;
        break;
      }
      if (grace && !give_up_from) give_up_from = capture->ended + *grace;
      if (give_up_from && capture->started >= *give_up_from) return problem;
    } else {
      NoteLook("unreadable: " + FirstLine(problem), *capture, polls);
      // A display that is off stays so.
      if (grace)
        unreadable_until =
            std::min(unreadable_until, capture->ended + kLongestUnreadable);
      if (!IsRetryable(problem) || capture->started >= unreadable_until)
        return problem;
    }
    due = CauseOf(problem) == Cause::kMoving
              ? SecondSampleDue(*capture)
              : capture->started + kRetryInterval;
  }
  if (problem.ok()) return NoCaptureFinished(call_, deadline_);
  if (sent_) return problem;
  return Error(problem).Prefix(
      absl::StrCat("nothing was touched in ",
                   FormatSeconds(deadline_ - call_.started), ": "));
}

absl::StatusOr<View> ActionContext::Until(
    const std::function<absl::Status(const View&)>& check) {
  return CaptureUntil(check, std::nullopt);
}

absl::StatusOr<View> ActionContext::Confirm(
    const std::function<absl::Status(const View&)>& check, Duration grace) {
  return CaptureUntil(check, grace);
}

absl::Status ActionContext::LookAhead(const Target& target) {
  const Instant settled =
      call_.device->feature_data().Get<SettlingAfterInput>().until;
  if (!call_.next_step_fills || target.handle().tree == 0 || Now() >= settled)
    return absl::OkStatus();
  // Its end is no timeout, so nobody is warned of it.
  Call quiet = call_;
  quiet.record = nullptr;
  return Await<CapturePtr>([&](Done<CapturePtr> done) {
           std::make_shared<NextCapturePoll>(quiet, std::move(done))
               ->Start(settled, {.not_before = Now(), .may_act = true});
         })
      .status();
}

absl::Status ActionContext::AwaitFirstFrames() {
  const Instant settled =
      call_.device->feature_data().Get<SettlingAfterInput>().until;
  return Now() < settled ? SleepUntil(call_, settled) : absl::OkStatus();
}

void ActionContext::NoteElement(const View& view, NodeId id) {
  FillElement(view.screen(), id, *response_.mutable_element());
  response_.mutable_element()->set_locator(UniqueLocator(*view.scene, id));
}

void ActionContext::NotePoint(Point point) {
  if (response_.has_point()) return;
  response_.mutable_point()->set_x(point.x);
  response_.mutable_point()->set_y(point.y);
}

v1::ActResponse ActionContext::TakeResponse(Outcome outcome) {
  outcome.confirmation =
      checks_.And(outcome.confirmation)
          .And(Confirmation::ConfirmedIf(!picked_among_several_, "unique"));
  if (rules_) *response_.mutable_rule_firings() = rules_->firings();
  response_.set_serial(call_.device->serial());
  response_.set_task_id(call_.context->id());
  return outcome.AddTo(std::move(response_));
}

}  // namespace uiwire::service
