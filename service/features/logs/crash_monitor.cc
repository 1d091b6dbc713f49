#include "service/features/logs/crash_monitor.h"

#include <deque>
#include <set>

#include "absl/strings/str_join.h"
#include "service/base/validation.h"
#include "service/calls/operation.h"
#include "service/calls/session.h"
#include "service/drivers/logs.h"
#include "service/features/logs/watch_logs.h"
#include "service/screen/system_screens.h"

namespace uiwire::service {
namespace {

using TimedCrashes = std::vector<std::pair<Instant, Crash>>;

absl::StatusOr<TimedCrashes> ReadTimedCrashes(Logs& logs, const Clock& clock,
                                              Duration within) {
  ASSIGN_OR_RETURN(std::vector<Crash> found, logs.ReadCrashes());
  TimedCrashes crashes;
  if (found.empty()) return crashes;
  ASSIGN_OR_RETURN(const int64_t phone_time, logs.ReadTime());
  const Instant now = clock.Now();
  for (Crash& crash : found) {
    if (const int64_t age = phone_time - crash.time;
        age > -2000 && age < ToMillis(within))
      crashes.emplace_back(now - age * 1ms, std::move(crash));
  }
  return crashes;
}

class CrashMonitor {
 public:
  using Waiter = Operation<std::monostate>;

  explicit CrashMonitor(Worker& worker) : worker_(worker) {}
  ~CrashMonitor() {
    const MutexLock lock(mutex_);
    session_.interrupt();
  }

  static CrashMonitor& Of(DeviceContext& device) {
    return device.feature_data().Get<CrashMonitor>(std::ref(device.worker()));
  }

  void NoteFront(absl::string_view package, Instant since,
                 bool is_fresh_start) {
    const MutexLock lock(mutex_);
    if (!fronts_.empty() &&
        (since <= fronts_.back().since ||
         (!is_fresh_start && package == fronts_.back().package)))
      return;
    fronts_.push_back({std::string(package), since});
    if (fronts_.size() > 100) fronts_.pop_front();
  }

  std::set<std::string> AppsInFrontSince(Instant from) {
    const MutexLock lock(mutex_);
    std::set<std::string> apps;
    for (auto at = fronts_.rbegin(); at != fronts_.rend(); ++at) {
      if (at->package != kAndroidItself && at->package != kSystemUi)
        apps.insert(at->package);
      if (at->since <= from) break;
    }
    return apps;
  }

  // Reads the log again, unless a read began within `age`. Returns whether it
  // did.
  bool Refresh(const Clock& clock, Duration age) {
    const MutexLock lock(mutex_);
    if (is_reading_ || clock.Now() < asked_at_ + age) return false;
    is_reading_ = true;
    asked_at_ = clock.Now();
    thread_.Post([this, &clock] { Read(clock); });
    return true;
  }

  bool is_reading() {
    const MutexLock lock(mutex_);
    return is_reading_;
  }

  void FinishAfterRead(const Waiter::Ptr& waiter) {
    MutexLock lock(mutex_);
    if (is_reading_) return waiters_.push_back(waiter);
    lock.unlock();
    waiter->Finish(std::monostate());
  }

  // The newest crash that can explain the failure of a call that arrived then,
  // and whose it is.
  std::optional<std::pair<std::string, TimedCrashes::value_type>> Blame(
      Instant arrived) {
    const MutexLock lock(mutex_);
    for (auto at = crashes_.rbegin(); at != crashes_.rend(); ++at) {
      const auto& [when, crash] = *at;
      if (when < arrived - 1min) break;
      // Android's own dialog about it is all that was ever seen.
      if (fronts_.size() == 1 && fronts_[0].package == kAndroidItself)
        return std::pair(crash.app, *at);
      for (size_t i = 0; i < fronts_.size(); ++i) {
        // The clocks are matched only roughly, and a hang is logged long after
        // its dialog may show.
        const bool is_last = i + 1 == fronts_.size();
        if (!crash.IsOf(fronts_[i].package) ||
            when < fronts_[i].since - (i == 0 ? 1min : 50ms) ||
            (!is_last &&
             when > fronts_[i + 1].since +
                        (crash.kind == Crash::kNotResponding ? 1min : 2s)))
          continue;
        // An app that is back in front has recovered, unless this call saw it
        // go.
        const bool is_back =
            std::ranges::count(fronts_.begin() + i + 1, fronts_.end(),
                               fronts_[i].package, &Front::package) > 0;
        if (when >= arrived - (is_back ? 0s : is_last ? 2s : 60s))
          return std::pair(fronts_[i].package, *at);
      }
    }
    return std::nullopt;
  }

 private:
  struct Front {
    std::string package;
    Instant since;
  };

  absl::StatusOr<TimedCrashes> AskPhone(const Clock& clock) {
    const DeviceSession session = worker_.connection()->OpenSession(3s);
    MutexLock lock(mutex_);
    session_ = session;
    lock.unlock();
    ASSIGN_OR_RETURN(const std::shared_ptr<Logs> logs, session.Get<Logs>());
    return ReadTimedCrashes(*logs, clock, 15min);
  }

  void Read(const Clock& clock) {
    absl::StatusOr<TimedCrashes> crashes = AskPhone(clock);
    MutexLock lock(mutex_);
    if (crashes.ok()) crashes_ = *std::move(crashes);
    is_reading_ = false;
    session_ = {};
    const auto waiters = std::exchange(waiters_, {});
    lock.unlock();
    for (const auto& weak : waiters) {
      if (const Waiter::Ptr waiter = weak.lock())
        waiter->Finish(std::monostate());
    }
  }

  Worker& worker_;
  Mutex mutex_;
  std::deque<Front> fronts_ ABSL_GUARDED_BY(mutex_);
  TimedCrashes crashes_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::weak_ptr<Waiter>> waiters_ ABSL_GUARDED_BY(mutex_);
  DeviceSession session_ ABSL_GUARDED_BY(mutex_);
  Instant asked_at_ ABSL_GUARDED_BY(mutex_);
  bool is_reading_ ABSL_GUARDED_BY(mutex_) = false;
  ThreadPool thread_{{.name = "crashes"}};
};

std::string DescribeCrash(const Call& call, const std::string& package,
                          const TimedCrashes::value_type& timed) {
  const auto& [when, crash] = timed;
  // Any clock serves for the phone's.
  const bool is_safe =
      ToMillis(when.time_since_epoch()) >=
      OldestSafeLine(call, ToMillis(call.Now().time_since_epoch()));
  std::string cause = is_safe ? absl::StrJoin(crash.lines, "\n    ") : "";
  call.device->typed()->ScrubAll(cause);
  return absl::StrCat(
      package,
      crash.kind == Crash::kNotResponding ? " is not responding" : " crashed",
      cause.empty() ? "" : ": ", cause);
}

absl::Status WithCrash(const Call& call, const absl::Status& failure) {
  const auto blamed =
      CrashMonitor::Of(*call.device).Blame(call.context->arrived());
  if (!blamed) return failure;
  const auto& [package, crash] = *blamed;
  const bool hangs = crash.second.kind == Crash::kNotResponding;
  return Error(failure)
      .Prefix(DescribeCrash(call, package, crash) + "\n")
      .Detail(hangs ? "not_responding" : "crashed", package)
      .Retryable(false)
      .Remedy(absl::StrCat("See `uiwire logs ", package,
                           " --since 5m`, and open the app again."));
}

}  // namespace

absl::StatusOr<Plan<v1::ListCrashesResponse>> PlanListCrashes(
    const v1::ListCrashesRequest& request) {
  ASSIGN_OR_RETURN(
      const Duration within,
      CHECKED_DURATION("", request, within, {60s, kOverZero, 24 * 60min}));
  ASSIGN_OR_RETURN(const Duration timeout,
                   CHECKED_DURATION("", request, timeout, kReadTimeout));
  if (request.packages_size() > 100)
    return InvalidField("packages", "has over 100 names");
  for (const std::string& package : request.packages())
    RETURN_IF_ERROR(CheckPackage(package, "packages"));
  const auto list =
      [=](Logs& logs,
          const Session& session) -> absl::StatusOr<v1::ListCrashesResponse> {
    const Call& call = session.call;
    const Instant from = call.started - within;
    RETURN_IF_ERROR(logs.Check());
    ASSIGN_OR_RETURN(
        const TimedCrashes crashes,
        ReadTimedCrashes(logs, call.runtime->clock, within + timeout));
    std::set<std::string> apps =
        CrashMonitor::Of(*call.device).AppsInFrontSince(from);
    apps.insert(request.packages().begin(), request.packages().end());
    v1::ListCrashesResponse response;
    response.set_serial(call.device->serial());
    for (const auto& timed : crashes) {
      const auto app = std::ranges::find_if(
          apps, std::bind_front(&Crash::IsOf, &timed.second));
      if (timed.first < from || app == apps.end()) continue;
      if (response.crashes_size() == 20)
        response.mutable_crashes()->DeleteSubrange(0, 1);
      v1::AppCrash& crash = *response.add_crashes();
      crash.set_package(*app);
      crash.set_not_responding(timed.second.kind == Crash::kNotResponding);
      crash.set_summary(DescribeCrash(call, *app, timed));
    }
    return response;
  };
  return PlanWithPart<v1::ListCrashesResponse, Logs>(Queue::kState, timeout,
                                                     list);
}

void NoteAppInFront(DeviceContext& device, const Capture& capture) {
  if (const absl::string_view package = AppInFront(**capture.screen);
      !package.empty())
    CrashMonitor::Of(device).NoteFront(package, capture.started,
                                       /*is_fresh_start=*/false);
}

void NoteAppOpened(DeviceContext& device, const std::string& package,
                   Instant when) {
  CrashMonitor::Of(device).NoteFront(package, when, /*is_fresh_start=*/true);
}

void LookForCrashes(const Call& call) {
  CrashMonitor::Of(*call.device).Refresh(call.runtime->clock, 300ms);
}

void ExplainCrash(const Call& call, const absl::Status& failure,
                  std::function<void(const absl::Status&)> done) {
  const v1::Reason reason = ReasonOf(failure);
  // This one comes before the deadline, and the others at it.
  const bool has_time = reason == v1::REASON_NOT_CONFIRMED;
  if (!has_time && reason != v1::REASON_TIMEOUT &&
      reason != v1::REASON_ELEMENT_NOT_FOUND &&
      reason != v1::REASON_NOT_ACTIONABLE &&
      reason != v1::REASON_UI_HIERARCHY_UNAVAILABLE)
    return done(failure);
  CrashMonitor& monitor = CrashMonitor::Of(*call.device);
  // A read from just before the deadline means that there is no time left.
  const bool reads_anew =
      has_time && monitor.Refresh(call.runtime->clock, 800ms);
  if (!monitor.is_reading()) return done(WithCrash(call, failure));
  monitor.FinishAfterRead(CrashMonitor::Waiter::Start(
      call, call.Now() + (reads_anew ? 1000ms : 50ms),
      [call, failure, done = std::move(done)](const auto&) {
        done(WithCrash(call, failure));
      },
      [] { return std::monostate(); }));
}

}  // namespace uiwire::service
