#include "service/features/waits/wait.h"

#include <optional>

#include "absl/strings/str_join.h"
#include "service/base/mutex.h"
#include "service/base/validation.h"
#include "service/calls/poll.h"
#include "service/features/reads/scene_cache.h"
#include "service/features/rules/checkpoint.h"
#include "service/features/waits/notification_wait.h"
#include "service/features/waits/settle.h"
#include "service/features/waits/shared_expectation.h"
#include "service/query/near_miss.h"
#include "service/query/screen_map.h"
#include "service/screen/system_screens.h"
#include "service/tasks/wait_log.h"

namespace uiwire::service {
namespace {

constexpr Duration kUsualTimeout = 10s;
constexpr Duration kFastestPoll = 100ms;
constexpr Duration kSlowestAdaptivePoll = 1s;
// A device that stays away longer than this is not just being replugged.
constexpr Duration kLongestShortDisconnect = 15s;

// With read_at_least_once: how long past the timeout a look may last, and how
// long from its start a wait gives the screen to become readable.
constexpr Duration kLongestLastLook = 30s;
constexpr Duration kPatienceForOneRead = 10s;

struct WaitOptions {
  std::vector<std::pair<std::string, Expectation>> until;  // With sharing keys.
  Duration timeout{};
  Duration poll_interval{};  // Zero adapts.
  Duration progress_interval{};
  Duration settle{};
  Duration max_age{};
  bool reads_at_least_once = false;
  bool may_time_out = false;
  bool slow = false;
  TaskStore::Expectations as_asked;
};

using Observations = std::vector<std::shared_ptr<const Observation>>;

class Wait final : public Poll<v1::WaitResult> {
 public:
  Wait(const Call& call, Done<v1::WaitResult> done, const WaitOptions& options,
       const Settled& settled)
      : Poll(call, std::move(done), &call.runtime->PoolFor(options.slow)),
        deadline_(call.DeadlineAfter(options.timeout)),
        poll_interval_(options.poll_interval),
        progress_interval_(options.progress_interval),
        reads_at_least_once_(options.reads_at_least_once),
        may_time_out_(options.may_time_out),
        unsettled_(options.settle > 0s && !settled.is_still),
        fresh_from_(settled.last ? settled.last->started : call.started),
        not_before_(options.settle > 0s
                        ? fresh_from_
                        : call.started - call.MaxAge(options.max_age)),
        holding_since_(options.until.size()),
        polls_(settled.polls) {
    call.NoteWaiting(deadline_, options.as_asked, may_time_out_);
    std::vector<Selector> awaited;
    for (const auto& [key, expectation] : options.until) {
      if (expectation.selector() &&
          expectation.condition() != v1::CONDITION_APP_IN_FRONT)
        awaited.push_back(*expectation.selector());
      until_.push_back(SharedExpectation::On(*call.device, key, expectation));
      const bool is_idle = expectation.condition() == v1::CONDITION_IDLE;
      (is_idle && !expectation.negated() ? seeks_idle_ : seeks_absence_) |=
          expectation.needs_whole_screen();
    }
    rules_ = std::make_shared<Checkpoint>(call, std::move(awaited));
  }

  void Start() {
    // Waits that arrive in a crowd join one capture, not one each.
    Poll::Start(
        deadline_,
        {.not_before = not_before_,
         .max_delay = std::min(kFastestPoll, (deadline_ - call().started) / 4),
         .follows_changes = true,
         .wants_app_windows = std::bind_front(&Wait::WantsAppWindows, this)},
        reads_at_least_once_ ? kLongestLastLook : 0s);
  }

 private:
  // The list costs the device a request. Whatever rests on absence needs it
  // with each capture. Any other wait needs it once for each screen, to say
  // whether its timeout shows an absence. It runs on the worker's thread.
  bool WantsAppWindows(const Reading& reading) const {
    const Screen* screen = reading.screen->get();
    const bool is_late =
        call().Now() - call().started >= (deadline_ - call().started) / 2;
    return (is_late && screen != listed_screen_) ||
           (screen == seen_screen_ ? may_end_by_absence_.load()
                                   : seeks_absence_);
  }

  void Evaluate(const CapturePtr& capture) override {
    ++polls_;
    if (!capture->screen.ok()) return EvaluateFailure(*capture);
    disconnected_since_.reset();
    const ScenePtr scene = SceneOf(*call().device, *capture);
    const Screen& screen = scene->screen();
    const Observations seen = Observe(scene, *capture);
    if (ended()) return;

    const bool is_listed = capture->coverage.windows != Coverage::kUnasked;
    if (is_listed || &screen != listed_screen_) coverage_ = capture->coverage;
    listed_screen_ = is_listed || &screen == listed_screen_ ? &screen : nullptr;
    std::vector<std::string> observed;
    std::string why_partial;
    bool rests_on_absence = false;
    for (size_t i = 0; i < seen.size(); ++i) {
      const std::string why =
          coverage_.WhyPartial(screen, until_[i]->expectation().window());
      if (!why.empty()) why_partial = why;
      const bool matters =
          seen[i]->verdict.rests_on_absence() || seen[i]->match_count == 0;
      observed.push_back(seen[i]->observed);
      if (matters && !why.empty() && why != observed.back() &&
          capture->readable())
        observed.back() += ", but " + why;
      rests_on_absence |= seen[i]->verdict.rests_on_absence();
    }
    may_end_by_absence_ = rests_on_absence || seeks_idle_;
    seen_screen_ = &screen;
    MutexLock lock(mutex_);
    scene_ = scene;
    seen_ = seen;
    has_looked_ |= capture->started >= fresh_from_;
    next_look_by_ = capture->ended +
                    std::max(poll_interval_, kSlowestAdaptivePoll) +
                    2 * (capture->ended - capture->started) + 1s;
    why_partial_ = why_partial;
    windows_unanswered_ = coverage_.windows == Coverage::kUnanswered;
    failure_ = absl::OkStatus();
    lock.unlock();
    Record(*capture, absl::StrJoin(observed, " | "), seen[0]->match_count);

    if (capture->readable() && YieldsToRules(capture, scene)) return;

    for (size_t i = 0; i < seen.size(); ++i) {
      const Verdict& verdict = seen[i]->verdict;
      const auto whole = WholeScreen::Of(screen, capture->coverage,
                                         until_[i]->expectation().window());
      // An earlier expectation that may hold wins a tie, so it is settled
      // first.
      if (verdict.rests_on_absence() && !is_listed && why_partial.empty())
        return Again(*capture, call().Now());
      if (!HasHeld(i, verdict.HoldsOn(whole), *capture)) continue;
      v1::WaitResult result = Result(i, *seen[i], *scene, *capture);
      if (verdict.rests_on_absence() && !whole->has_every_window())
        result.add_unverified("windows");
      if (const Done<v1::WaitResult> done = Claim()) {
        result.set_close_call(call().NoteWaitPassed(
            has_missed_ || (!reads_at_least_once_ &&
                            until_[i]->expectation().hold_time() == 0s)));
        done(std::move(result));
      }
      return;
    }
    for (const auto& observation : seen) {
      if (observation->permanent) return Finish(observation->obstacle);
    }
    // Only a fresh look, with the windows listed, can show that nothing is
    // there.
    if (capture->started < fresh_from_) return Again(*capture, call().Now());
    has_missed_ |= std::ranges::none_of(
        holding_since_, [](auto since) { return since.has_value(); });
    const bool is_answer =
        capture->readable() && why_partial.empty() && listed_screen_ != nullptr;
    GoOn(*capture, is_answer);
  }

  bool YieldsToRules(const CapturePtr& capture, const ScenePtr& scene) {
    const auto self = std::static_pointer_cast<Wait>(shared_from_this());
    if (!rules_->Holds(
            capture, scene,
            {[self] { return !self->ended(); },
             [self, capture](Instant due) { self->Again(*capture, due); }}))
      return false;
    std::ranges::fill(holding_since_, std::nullopt);
    const MutexLock lock(mutex_);
    why_partial_ = Checkpoint::kBusy;
    return true;
  }

  bool HasHeld(size_t index, bool holds, const Capture& capture) {
    std::optional<Instant>& since = holding_since_[index];
    if (!holds) since.reset();
    if (holds && !since) since = capture.started;
    const Duration hold = until_[index]->expectation().hold_time();
    return holds &&
           (hold == 0s ||
            (capture.started > *since &&
             capture.ended >= std::max(*since, call().started) + hold));
  }

  // Asks for the next capture, unless this one was the last look.
  void GoOn(const Capture& capture, bool is_answer) {
    const Instant now = call().Now();
    if (!reads_at_least_once_) return Again(capture, NextDue(capture));
    if (now < deadline_)
      return Again(capture, std::min(NextDue(capture), deadline_));
    const bool is_holding = std::ranges::any_of(
        holding_since_, [](auto since) { return since.has_value(); });
    if (is_holding ||
        (!is_answer && now < call().started + kPatienceForOneRead))
      return Again(capture, NextDue(capture));
    Finish(TimedOut());
  }

  void EvaluateFailure(const Capture& capture) {
    const absl::Status& failure = capture.screen.status();
    const v1::Reason reason = ReasonOf(failure);
    if (reason != v1::REASON_DEVICE_OFFLINE &&
        reason != v1::REASON_ADB_UNAVAILABLE) {
      disconnected_since_.reset();
    } else if (!disconnected_since_) {
      disconnected_since_ = capture.ended;
    }
    if (!IsRetryable(failure) ||
        capture.ended - disconnected_since_.value_or(capture.ended) >
            kLongestShortDisconnect) {
      return Finish(failure);
    }
    unchanged_ = nullptr;
    std::ranges::fill(holding_since_, std::nullopt);
    MutexLock lock(mutex_);
    failure_ = failure;
    lock.unlock();
    Record(capture, "unreadable: " + OneLine(failure.message(), 160), 0);
    GoOn(capture, /*is_answer=*/false);
  }

  Observations Observe(const ScenePtr& scene, const Capture& capture) {
    const bool same =
        unchanged_ != nullptr && ShowSameApps(*unchanged_, scene->screen());
    const bool changed = unchanged_ != nullptr && !same;
    // Behind a gap, the screen may have changed unseen.
    if (!same || !capture.coverage.gaps.empty())
      unchanged_since_ = capture.started < fresh_from_
                             ? std::max(capture.still_since, not_before_)
                             : capture.ended;
    unchanged_ = capture.readable() ? *capture.screen : nullptr;
    Observations seen;
    for (const auto& shared : until_) {
      const Expectation& expectation = shared->expectation();
      if (expectation.condition() != v1::CONDITION_IDLE ||
          !capture.readable()) {
        seen.push_back(shared->Observe(scene));
        continue;
      }
      const bool idle =
          capture.started - unchanged_since_ >= expectation.idle_time();
      seen.push_back(std::make_shared<const Observation>(
          Observation{.verdict = {expectation.negated() ? changed : idle,
                                  /*needs_whole_screen=*/true},
                      .observed = changed ? "the screen changed"
                                          : "the screen is unchanged"}));
    }
    return seen;
  }

  void Record(const Capture& capture, const std::string& observed,
              int match_count) {
    const Duration elapsed = call().Now() - call().started;
    MutexLock lock(mutex_);
    const bool is_new = log_.Add(elapsed, observed);
    lock.unlock();
    // The slack keeps polls that come at this same interval from alternating.
    if (is_new || capture.started - reported_ >= progress_interval_ * 0.98)
      Report(capture, observed, match_count, elapsed);
    // After that, so that watchers get both in one event.
    call().NoteSeen(observed, capture);
  }

  void Report(const Capture& capture, const std::string& observed,
              int match_count, Duration elapsed) {
    reported_ = capture.started;
    v1::WaitProgress progress;
    progress.set_poll_count(polls_);
    *progress.mutable_elapsed() = ToProto(elapsed);
    progress.set_match_count(match_count);
    progress.set_observed(observed);
    call().device->typed()->Scrub(*progress.mutable_observed());
    if (!capture.screen.ok()) {
      progress.set_capture_error(
          absl::StrCat(BareName(ReasonOf(capture.screen.status())), ": ",
                       OneLine(capture.screen.status().message())));
    }
    progress.set_task_id(call().context->id());
    call().context->Report(progress);
    if (call().record) call().store->NoteWaitProgress(*call().record, progress);
  }

  Instant NextDue(const Capture& capture) const {
    if (poll_interval_ > 0s) return capture.started + poll_interval_;
    // Notices only wake it early, since Compose and web views send none.
    const Duration quiet =
        capture.started - std::max(call().started, capture.changed);
    Instant due = capture.started +
                  std::clamp(quiet / 20, kFastestPoll, kSlowestAdaptivePoll);
    for (const auto& shared : until_) {
      const Instant idle_at =
          unchanged_since_ + shared->expectation().idle_time();
      if (shared->expectation().condition() == v1::CONDITION_IDLE &&
          idle_at > capture.started)
        due = std::min(due, idle_at);
    }
    return due;
  }

  v1::WaitResult Result(size_t index, const Observation& seen,
                        const Scene& scene, const Capture& capture) const {
    constexpr size_t kElementsReturned = 50;
    const Expectation& expectation = until_[index]->expectation();
    const Duration waited = call().Now() - call().started;
    v1::WaitResult result;
    result.set_serial(call().device->serial());
    result.set_condition(expectation.condition());
    result.set_matched_index(index);
    result.set_satisfied(true);
    result.set_match_count(seen.match_count);
    for (size_t i = 0; i < std::min(seen.elements.size(), kElementsReturned);
         ++i) {
      FillAddressableElement(scene, seen.elements[i], *result.add_elements());
    }
    *result.mutable_waited() = ToProto(waited);
    result.set_poll_count(polls_);
    result.set_unsettled(unsettled_);
    *result.mutable_rule_firings() = rules_->firings();
    if (capture.has_pages()) call().device->refs_are_of_pages = true;
    result.set_summary(absl::StrCat("waited ", FormatSeconds(waited), " for ",
                                    expectation.Describe()));
    capture.FillSnapshot(*result.mutable_snapshot());
    result.set_task_id(call().context->id());
    return result;
  }

  absl::StatusOr<v1::WaitResult> Expired() override {
    const std::optional<absl::Status> pending = Unevaluated();
    MutexLock lock(mutex_);
    // What an earlier capture showed is no answer if the last look never ended.
    const bool has_looked = has_looked_ && !reads_at_least_once_;
    const absl::Status failure = failure_;
    lock.unlock();
    if (has_looked) return TimedOut();
    if (pending) return Error(*pending).Because(Cause::kUnreadable);
    return failure.ok()
               ? NoCaptureFinished(
                     call(), reads_at_least_once_ ? call().Now() : deadline_)
               : failure;
  }

  absl::Status TimedOut() {
    const MutexLock lock(mutex_);
    if (scene_ == nullptr) return failure_;
    const bool readable = failure_.ok() && scene_->screen().size() > 0;
    std::vector<std::string> wanted;
    std::string shown;
    std::string field_value;
    for (size_t i = 0; i < until_.size(); ++i) {
      if (readable && !seen_[i]->obstacle.ok()) return seen_[i]->obstacle;
      const Expectation& expectation = until_[i]->expectation();
      wanted.push_back(expectation.Describe());
      if (!seen_[i]->field_value.empty()) field_value = seen_[i]->field_value;
      if (i < 3 && seen_[i]->match_count == 0 && expectation.selector() &&
          expectation.condition() != v1::CONDITION_APP_IN_FRONT) {
        // In a flood of timeouts, being on time matters more than suggestions.
        const bool is_late = call().Now() > deadline_ + 500ms;
        absl::StrAppend(&shown,
                        is_late ? "no " + expectation.selector()->description()
                                : until_[i]->Miss(scene_),
                        "; ");
      }
    }
    absl::StrAppend(&shown, "the screen was ", SummarizeScreen(*scene_));
    Error error(v1::REASON_TIMEOUT, "waited ",
                FormatSeconds(deadline_ - call().started), " on ",
                call().device->serial(), " for ",
                CutToBytes(absl::StrJoin(wanted, ", or "), 300), "\n  ",
                absl::StrJoin(log_.Lines(), "\n  "),
                "\n  at the last read: ", shown);
    error.Because(Cause::kTargetAbsent)
        .Detail("observed", shown)
        .Detail("last_match_count", seen_[0]->match_count);
    // Not in the message, which tasks keep.
    if (!field_value.empty()) error.Detail("field_value", field_value);
    if (!readable || IsLockScreen(scene_->screen())) {
      error.Detail("check", readable ? "unlocked" : "readable");
      return error.Because(Cause::kUnreadable)
          .Remedy(failure_.ok() ? "Wake and unlock the phone."
                                : Error(failure_).detail().remedy());
    }
    if (!why_partial_.empty()) {
      return error.Because(Cause::kUnreadable)
          .Remedy(
              "Deal with what hides the screen, or wait for something that the "
              "capture does show.");
    }
    // A phone that has gone silent has given no answer.
    if (may_time_out_ && deadline_ <= next_look_by_)
      error.Detail("may_time_out", "true");
    if (windows_unanswered_)
      error.Append(" (not verified: windows)").Detail("unverified", "windows");
    return error.Remedy(
        absl::StrCat(seen_[0]->match_count == 0
                         ? "Check the selector against what the screen showed"
                         : "Check that the earlier steps bring this about",
                     ", or raise the timeout if the app is just slow."));
  }

  const Instant deadline_;
  const Duration poll_interval_;
  const Duration progress_interval_;
  const bool reads_at_least_once_;
  const bool may_time_out_;
  const bool unsettled_;
  const Instant fresh_from_;
  const Instant not_before_;  // Earlier than that, with max_age.
  std::vector<std::shared_ptr<SharedExpectation>> until_;
  std::shared_ptr<Checkpoint> rules_;

  bool seeks_absence_ = false;
  bool seeks_idle_ = false;

  // For WantsAppWindows(): the last screen, and the same if its windows were
  // listed.
  std::atomic<const Screen*> seen_screen_ = nullptr;
  std::atomic<const Screen*> listed_screen_ = nullptr;
  std::atomic<bool> may_end_by_absence_ = false;

  // Used only by Evaluate().
  Coverage coverage_;  // The most that is known of the last screen.
  std::vector<std::optional<Instant>> holding_since_;
  int polls_;
  bool has_missed_ = false;  // A fresh capture has shown that nothing held.

  Instant reported_;
  ScreenPtr unchanged_;
  Instant unchanged_since_;
  std::optional<Instant> disconnected_since_;

  // Shared with Expired().
  Mutex mutex_;
  WaitLog log_ ABSL_GUARDED_BY(mutex_);
  ScenePtr scene_
      ABSL_GUARDED_BY(mutex_);  // The last that was read, and what it showed.
  Observations seen_ ABSL_GUARDED_BY(mutex_);
  std::string why_partial_ ABSL_GUARDED_BY(mutex_);
  Instant next_look_by_ ABSL_GUARDED_BY(mutex_);
  bool windows_unanswered_ ABSL_GUARDED_BY(mutex_) = false;
  bool has_looked_ ABSL_GUARDED_BY(mutex_) = false;  // At a fresh capture.
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);     // Of the last capture.
};

v1::WaitResult SettleResult(const Call& call, const Settled& settled) {
  const Duration waited = call.Now() - call.started;
  v1::WaitResult result;
  result.set_serial(call.device->serial());
  result.set_task_id(call.context->id());
  result.set_satisfied(true);
  result.set_unsettled(!settled.is_still);
  result.set_poll_count(settled.polls);
  *result.mutable_waited() = ToProto(waited);
  result.set_summary(
      absl::StrCat("the screen ",
                   settled.is_still ? "settled in " : "was not seen still in ",
                   FormatSeconds(waited)));
  if (settled.last) settled.last->FillSnapshot(*result.mutable_snapshot());
  if (!settled.last) result.add_unverified("readable");
  return result;
}

void StartWait(const WaitOptions& options, const Call& call,
               Done<v1::WaitResult> done) {
  if (options.settle == 0s)
    return std::make_shared<Wait>(call, std::move(done), options, Settled())
        ->Start();
  Settle(call, options.settle, options.max_age,
         [options, call, done](const absl::StatusOr<Settled>& settled) {
           if (!settled.ok()) return done(settled.status());
           if (options.until.empty()) return done(SettleResult(call, *settled));
           Call later = call;
           later.started = call.Now();
           std::make_shared<Wait>(later, done, options, *settled)->Start();
         });
}

}  // namespace

v1::TaskInfo DescribeTask(const v1::WaitForRequest& request) {
  std::vector<std::string> wanted;
  for (const v1::Expectation& expectation : request.until())
    wanted.push_back(Expectation::Compile(expectation, "")->Describe());
  v1::TaskInfo task =
      NewTask(v1::TASK_KIND_WAIT,
              wanted.empty() ? "let the screen settle"
                             : "wait for " + absl::StrJoin(wanted, ", or "));
  if (wanted.empty()) return task;
  // The wait corrects this once the screen has settled.
  *task.mutable_timeout() = ToProto(
      FromProto(request.settle()) +
      (request.has_timeout() ? FromProto(request.timeout()) : kUsualTimeout));
  *task.mutable_expectations() = request.until();
  task.set_may_time_out(request.may_time_out());
  return task;
}

absl::StatusOr<Plan<v1::WaitResult>> PlanWait(const v1::WaitForRequest& request,
                                              const std::string& path) {
  constexpr int kMostExpectations = 16;
  WaitOptions options = {.reads_at_least_once = request.read_at_least_once(),
                         .may_time_out = request.may_time_out(),
                         .as_asked = request.until()};
  ASSIGN_OR_RETURN(options.settle, CHECKED_DURATION(path, request, settle,
                                                    {0s, kOverZero, 120s}));
  ASSIGN_OR_RETURN(options.max_age,
                   CHECKED_DURATION(path, request, max_age, kMaxAge));
  if ((request.until().empty() && !request.has_settle()) ||
      request.until_size() > kMostExpectations) {
    return InvalidField(path + "until", "needs 1 to ", kMostExpectations,
                        " expectations, and has ", request.until_size());
  }
  for (const v1::Expectation& proto : request.until()) {
    ASSIGN_OR_RETURN(
        Expectation expectation,
        Expectation::Compile(
            proto, absl::StrCat(path, "until[", options.until.size(), "]")));
    options.slow |= expectation.slow();
    options.until.emplace_back(proto.SerializeAsString(),
                               std::move(expectation));
  }
  ASSIGN_OR_RETURN(
      options.timeout,
      CHECKED_DURATION(
          path, request, timeout,
          {kUsualTimeout, options.reads_at_least_once ? 0s : kOverZero, 120s}));
  ASSIGN_OR_RETURN(
      options.poll_interval,
      CHECKED_DURATION(path, request, poll_interval, {0s, kFastestPoll, 30s}));
  ASSIGN_OR_RETURN(
      options.progress_interval,
      CHECKED_DURATION(path, request, progress_interval, {1s, 0s, 120s}));
  if (std::ranges::any_of(options.until, [](const auto& one) {
        return one.second.condition() == v1::CONDITION_NOTIFICATION;
      }))
    return PlanNotificationWait(request, options.timeout, path);
  return std::bind_front(StartWait, std::move(options));
}

}  // namespace uiwire::service
