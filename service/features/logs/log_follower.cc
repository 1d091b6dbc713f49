#include "service/features/logs/log_follower.h"

namespace uiwire::service {

void LogFollower::Subscribe(std::shared_ptr<LogSubscriber> subscriber,
                            int64_t phone_time) {
  const MutexLock lock(mutex_);
  if (run_ == nullptr) {
    run_ = std::make_shared<Run>();
    thread_.Post([this, run = run_, phone_time] {
      Follow(*run, LogCursor(phone_time));
    });
  }
  run_->subscribers.push_back(std::move(subscriber));
}

void LogFollower::Unsubscribe(const LogSubscriber* subscriber) {
  const MutexLock lock(mutex_);
  if (run_ == nullptr) return;
  std::erase_if(run_->subscribers,
                [&](const auto& other) { return other.get() == subscriber; });
  if (!run_->subscribers.empty()) return;
  run_->session.interrupt();
  run_ = nullptr;
  abandoned_.notify_all();
}

void LogFollower::Follow(Run& run, LogCursor cursor) {
  // As long as a wait outlasts a replug.
  constexpr Duration kPatience = 15s;
  absl::Status failure;
  for (Instant worked_at = clock_.Now();
       clock_.Now() < worked_at + kPatience;) {
    const DeviceSession session =
        worker_.connection()->OpenSession(DeviceSession::kNoLimit);
    const auto logs = session.Get<Logs>();
    failure = logs.status();
    if (!failure.ok()) break;
    MutexLock lock(mutex_);
    if (run.subscribers.empty()) return;
    run.session = session;
    lock.unlock();

    const Instant began = clock_.Now();
    const int64_t from = cursor.time();
    failure = ReadUntilCut(run, **logs, cursor);
    if (cursor.time() != from || clock_.Now() > began + kPatience)
      worked_at = clock_.Now();
    lock.lock();
    for (const Instant again = clock_.Now() + 200ms;
         !run.subscribers.empty() && clock_.Now() < again;)
      clock_.WaitUntil(abandoned_, lock, again);
    if (run.subscribers.empty()) return;
  }
  MutexLock lock(mutex_);
  if (run_.get() == &run) run_ = nullptr;
  const auto subscribers = std::move(run.subscribers);
  lock.unlock();
  for (const auto& subscriber : subscribers) subscriber->OnFailure(failure);
}

absl::Status LogFollower::ReadUntilCut(Run& run, Logs& logs,
                                       LogCursor& cursor) {
  LogCursor repeats = cursor;
  return logs.Follow(cursor.time(), [&](LogLines lines) {
    std::erase_if(lines,
                  [&](const LogLinePtr& line) { return repeats.Skip(*line); });
    if (lines.empty()) return;
    for (const LogLinePtr& line : lines) cursor.Advance(*line);
    MutexLock lock(mutex_);
    const auto subscribers = run.subscribers;
    lock.unlock();
    for (const auto& subscriber : subscribers) subscriber->OnLines(lines);
  });
}

}  // namespace uiwire::service
