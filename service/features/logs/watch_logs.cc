#include "service/features/logs/watch_logs.h"

#include <deque>

#include "service/base/text.h"
#include "service/base/validation.h"
#include "service/calls/operation.h"
#include "service/calls/session.h"
#include "service/features/logs/log_follower.h"

namespace uiwire::service {
namespace {

// Lines on their way to one reader, which count among its unread bytes. Past a
// limit, or when it has had its share of those, the oldest are dropped, and
// counted.
class LogBacklog {
 public:
  explicit LogBacklog(const Feed<v1::WatchLogsResponse>& feed) : feed_(feed) {}

  // OVERLOADED if the reader's share, and not its own limit, cost it lines.
  absl::Status Add(LogLinePtr line) {
    bytes_ += SizeOf(*line);
    lines_.push_back(std::move(line));
    for (; bytes_ > kMostBytes + earlier_bytes_; ++missed) Take();
    absl::Status refusal;
    while (bytes_ > (room_.size() + 1) * kRoom && refusal.ok()) {
      auto more = feed_.Reserve(kRoom);
      refusal = more.status();
      if (more.ok()) room_.push_back(*std::move(more));
    }
    for (; bytes_ > (room_.size() + 1) * kRoom; ++missed) Take();
    return refusal;
  }

  // For a line that the phone already had. Those come all at once, however
  // quick the reader is, so only its share limits them.
  absl::Status AddEarlier(LogLinePtr line) {
    earlier_bytes_ += SizeOf(*line);
    return Add(std::move(line));
  }

  LogLinePtr Take() {
    LogLinePtr line = std::move(lines_.front());
    lines_.pop_front();
    bytes_ -= SizeOf(*line);
    earlier_bytes_ -= std::min(earlier_bytes_, SizeOf(*line));
    ++taken_;
    while (!room_.empty() && bytes_ < room_.size() * kRoom) room_.pop_back();
    return line;
  }

  bool empty() const { return lines_.empty(); }
  // These two count from the start.
  size_t taken() const { return taken_; }
  size_t added() const { return taken_ + lines_.size(); }

  int64_t missed = 0;

 private:
  static constexpr size_t kMostBytes = 4 << 20;
  static constexpr size_t kRoom = 64 << 10;  // The first is free.
  static size_t SizeOf(const LogLine& line) {
    return 128 + line.tag.size() + line.message.size();
  }

  const Feed<v1::WatchLogsResponse>& feed_;
  std::vector<Quota::Permit> room_;
  std::deque<LogLinePtr> lines_;
  size_t bytes_ = 0;
  size_t earlier_bytes_ = 0;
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
        feed_(std::move(feed)) {}

  // Subscribes, and reads what the phone already has.
  absl::StatusOr<std::monostate> Prepare(Logs& logs) {
    RETURN_IF_ERROR(logs.Check());
    ASSIGN_OR_RETURN(const int64_t now, logs.ReadTime());
    const int64_t oldest = OldestSafeLine(call(), now);
    const int64_t ago = request_.has_since()
                            ? ToMillis(call().runtime->clock.WallNow() -
                                       FromProto(request_.since()))
                            : now;
    if (!request_.no_follow()) follower().Subscribe(Self(), now);
    ASSIGN_OR_RETURN(Logs::AppFilter of_app,
                     request_.package().empty()
                         ? Logs::AppFilter()
                         : logs.FilterFor(request_.package()));
    ASSIGN_OR_RETURN(const LogLines earlier,
                     request_.has_since() || request_.no_follow()
                         ? logs.ReadFrom(now - ago)
                         : LogLines());

    const MutexLock lock(mutex_);
    is_of_app_ = std::move(of_app);
    for (const LogLinePtr& line : earlier) {
      repeats_.Advance(*line);
      if (!Takes(*line)) continue;
      unsent_.missed += line->time < oldest;
      if (line->time >= oldest) RETURN_IF_ERROR(unsent_.AddEarlier(line));
    }
    synced_at_ = unsent_.added();
    unsent_.missed += early_.missed;
    while (!early_.empty()) AddNew(early_.Take());
    is_prepared_ = true;
    return std::monostate();
  }

  void Start() {
    Arm(call().Now() + DeviceSession::kNoLimit);
    ReadyForMore();
  }

 private:
  std::shared_ptr<LogWatch> Self() {
    return std::static_pointer_cast<LogWatch>(shared_from_this());
  }
  LogFollower& follower() const {
    return call().device->feature_data().Get<LogFollower>(
        std::ref(call().device->worker()), std::cref(call().runtime->clock));
  }

  bool Takes(const LogLine& line) REQUIRES_LOCK(mutex_) {
    return (!is_of_app_ || is_of_app_(line)) &&
           line.level >= request_.level() &&
           (request_.tags().empty() ||
            std::ranges::count(request_.tags(), line.tag) > 0);
  }

  // The reader learns of a loss from `missed`.
  void AddNew(const LogLinePtr& line) REQUIRES_LOCK(mutex_) {
    if (!repeats_.Skip(*line) && Takes(*line)) unsent_.Add(line).IgnoreError();
  }

  void OnLines(const LogLines& lines) override {
    MutexLock lock(mutex_);
    for (const LogLinePtr& line : lines)
      is_prepared_ ? AddNew(line) : early_.Add(line).IgnoreError();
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

    const bool is_last = message.synced() && request_.no_follow();
    feed_->Push(std::move(message));
    if (feed_->closed() || is_last) return Finish(Response());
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
    call().device->typed()->ScrubAll(*entry.mutable_message());
    return entry;
  }

  const v1::WatchLogsRequest request_;
  const std::shared_ptr<Feed<Response>> feed_;
  Mutex mutex_;
  Logs::AppFilter is_of_app_ ABSL_GUARDED_BY(mutex_);
  LogCursor repeats_ ABSL_GUARDED_BY(mutex_);
  // New lines, while the old ones are read.
  LogBacklog early_ ABSL_GUARDED_BY(mutex_){*feed_};
  LogBacklog unsent_ ABSL_GUARDED_BY(mutex_){*feed_};
  std::optional<size_t> synced_at_ ABSL_GUARDED_BY(mutex_);
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);
  bool is_prepared_ ABSL_GUARDED_BY(mutex_) = false;
  bool may_send_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace

int64_t OldestSafeLine(const Call& call, int64_t phone_time) {
  const WallTime safe = call.store->LogIsSafeFrom(
      *call.device->typed(), call.device->record().made_at);
  return safe == WallTime()
             ? 0
             : phone_time - ToMillis(call.runtime->clock.WallNow() - safe);
}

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
    const Plan<std::monostate> prepare = PlanWithPart<std::monostate, Logs>(
        Queue::kState, 30s,
        [watch](Logs& logs, const Session&) { return watch->Prepare(logs); });
    prepare(call, [watch](const absl::StatusOr<std::monostate>& prepared) {
      prepared.ok() ? watch->Start() : watch->Finish(prepared.status());
    });
  };
}

}  // namespace uiwire::service
