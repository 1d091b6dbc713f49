#include "service/features/logs/watch_logs.h"
#include <deque>
#include "service/base/text.h"
#include "service/calls/operation.h"
#include "service/drivers/android/shell_input.h"
#include "service/drivers/android/apps/packages.h"
#include "service/drivers/android/logs/log_filter.h"
#include "service/features/logs/log_follower.h"

namespace uiwire::service {
namespace {

// Lines on their way to one reader. Past a limit the oldest are dropped, and
// counted.
class LogBacklog {
 public:
  void Add(LogLinePtr line) {
    bytes_ += SizeOf(*line);
    lines_.push_back(std::move(line));
    for (; bytes_ > kMostBytes; ++missed) Take();
  }
  LogLinePtr Take() {
    LogLinePtr line = std::move(lines_.front());
    lines_.pop_front();
    bytes_ -= SizeOf(*line);
    ++taken_;
    return line;
  }
  bool empty() const { return lines_.empty(); }
  // These two count from the start.
  size_t taken() const { return taken_; }
  size_t added() const { return taken_ + lines_.size(); }

  int64_t missed = 0;

 private:
  static constexpr size_t kMostBytes = 4 << 20;
  static size_t SizeOf(const LogLine& line) {
    return 128 + line.tag.size() + line.message.size();
  }

  std::deque<LogLinePtr> lines_;
  size_t bytes_ = 0;
  size_t taken_ = 0;
};

class LogWatch final : public Operation<v1::WatchLogsResponse>,
                       public LogSubscriber {
 public:
  using Response = v1::WatchLogsResponse;

  LogWatch(const Call& call, Done<Response> done,
           const v1::WatchLogsRequest& request,
           std::shared_ptr<Feed<Response>> feed)
      : Operation(call, std::move(done), [] { return Response(); }),
        request_(request),
        feed_(std::move(feed)),
        filter_(request) {}

  // Subscribes, and reads what the phone already has.
  absl::Status Prepare(const ShellSession& shell) {
    ASSIGN_OR_RETURN(const int sdk, shell.Sdk());
    RETURN_IF_ERROR(CheckSdk(sdk, 24));
    ASSIGN_OR_RETURN(const int64_t now,
                     ReadPhoneTime(shell.device, shell.deadline));
    const int64_t ago = request_.has_since()
                            ? ToMillis(call().runtime->clock.WallNow() -
                                       FromProto(request_.since()))
                            : now;
    if (!request_.no_follow()) follower().Subscribe(Self(), now);
    int app_id = 0;
    std::set<int> pids;
    if (!request_.package().empty()) {
      app_id =
          ReadApp(shell, request_.package()).value_or(InstalledApp()).app_id;
      ASSIGN_OR_RETURN(pids, ReadPids(shell, request_.package()));
    }
    std::vector<LogLinePtr> earlier;
    if (request_.has_since() || request_.no_follow()) {
      ASSIGN_OR_RETURN(
          earlier,
          ReadLog(shell.device, LogcatFrom(std::max<int64_t>(now - ago, 1000)),
                  shell.deadline));
    }

    const MutexLock lock(mutex_);
    filter_.SetApp(app_id, std::move(pids));
    for (const LogLinePtr& line : earlier) {
      repeats_.Advance(*line);
      if (filter_.Takes(*line)) unsent_.Add(line);
    }
    synced_at_ = unsent_.added();
    unsent_.missed += early_.missed;
    while (!early_.empty()) AddNew(early_.Take());
    is_prepared_ = true;
    return absl::OkStatus();
  }

  void Start() {
    Arm(call().Now() + 3650 * 24 * 60min);
    ReadyForMore();
  }

 private:
  std::shared_ptr<LogWatch> Self() {
    return std::static_pointer_cast<LogWatch>(shared_from_this());
  }
  LogFollower& follower() const {
    return call().device->feature_data().Get<LogFollower>(
        std::ref(call().device->worker()));
  }

  void AddNew(const LogLinePtr& line) REQUIRES_LOCK(mutex_) {
    if (!repeats_.Skip(*line) && filter_.Takes(*line)) unsent_.Add(line);
  }

  void OnLines(const std::vector<LogLinePtr>& lines) override {
    MutexLock lock(mutex_);
    for (const LogLinePtr& line : lines)
      is_prepared_ ? AddNew(line) : early_.Add(line);
    lock.unlock();
    SendNext();
  }

  void OnFailure(const absl::Status& failure) override {
    MutexLock lock(mutex_);
    failure_ = failure;
    lock.unlock();
    SendNext();
  }

  void OnEnded() override { follower().Unsubscribe(this); }

  void ReadyForMore() {
    MutexLock lock(mutex_);
    may_send_ = true;
    lock.unlock();
    SendNext();
  }

  // One message at a time, so that the backlog is here, where it can be cut.
  void SendNext() {
    constexpr size_t kMessageBytes = 32 << 10;
    MutexLock lock(mutex_);
    if (!may_send_ || (unsent_.empty() && !synced_at_ && failure_.ok())) return;
    may_send_ = false;
    if (unsent_.empty() && !synced_at_) {
      const absl::Status failure = failure_;
      lock.unlock();
      return Finish(failure);
    }
    Response message;
    message.set_missed(std::exchange(unsent_.missed, 0));
    for (size_t bytes = 0;
         bytes < kMessageBytes &&
         unsent_.taken() < synced_at_.value_or(unsent_.added());)
      bytes +=
          (*message.add_entries() = EntryOf(*unsent_.Take())).ByteSizeLong();
    message.set_synced(synced_at_ && unsent_.taken() >= *synced_at_);
    if (message.synced()) synced_at_.reset();
    lock.unlock();

    feed_->Push(message);
    if (feed_->closed() || (message.synced() && request_.no_follow()))
      return Finish(Response());
    feed_->WhenEmpty([self = Self()] { self->ReadyForMore(); });
  }

  v1::LogEntry EntryOf(const LogLine& line) const {
    v1::LogEntry entry;
    entry.mutable_time()->set_seconds(line.time / 1000);
    entry.mutable_time()->set_nanos(line.time % 1000 * 1'000'000);
    entry.set_pid(line.pid);
    entry.set_tid(line.tid);
    entry.set_level(line.level);
    entry.set_tag(line.tag);
    entry.set_message(line.message);
    call().device->typed()->Scrub(*entry.mutable_message());
    return entry;
  }

  const v1::WatchLogsRequest request_;
  const std::shared_ptr<Feed<Response>> feed_;
  Mutex mutex_;
  LogFilter filter_ ABSL_GUARDED_BY(mutex_);
  LogCursor repeats_ ABSL_GUARDED_BY(mutex_);
  LogBacklog early_
      ABSL_GUARDED_BY(mutex_);  // New lines, while the old ones are read.
  LogBacklog unsent_ ABSL_GUARDED_BY(mutex_);
  std::optional<size_t> synced_at_ ABSL_GUARDED_BY(mutex_);
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);
  bool is_prepared_ ABSL_GUARDED_BY(mutex_) = false;
  bool may_send_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace

absl::Status RequireLogsGrant(const Identity& identity) {
  if (identity.logs) return absl::OkStatus();
  return Error(v1::REASON_FORBIDDEN,
               "reading a device's log needs the logs grant, which ",
               Quoted(identity.name), " does not have");
}

absl::StatusOr<Plan<v1::WatchLogsResponse>> PlanWatchLogs(
    const v1::WatchLogsRequest& request,
    std::shared_ptr<Feed<v1::WatchLogsResponse>> feed) {
  if (!request.package().empty())
    RETURN_IF_ERROR(CheckPackage(request.package(), "package"));
  if (request.tags_size() > 100)
    return InvalidField("tags", "has over 100 tags");
  return [request, feed](const Call& call, Done<v1::WatchLogsResponse> done) {
    if (const absl::Status granted =
            RequireLogsGrant(*call.context->identity());
        !granted.ok())
      return done(granted);
    const auto watch =
        std::make_shared<LogWatch>(call, std::move(done), request, feed);
    PlanShellCall<std::monostate>(
        Queue::kState, 30s,
        [watch](const Call&,
                const ShellSession& shell) -> absl::StatusOr<std::monostate> {
          RETURN_IF_ERROR(watch->Prepare(shell));
          return std::monostate();
        })(call, [watch](const absl::StatusOr<std::monostate>& prepared) {
      prepared.ok() ? watch->Start() : watch->Finish(prepared.status());
    });
  };
}

}  // namespace uiwire::service
