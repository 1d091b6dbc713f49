#include "service/features/logs/log_follower.h"
#include "absl/strings/match.h"
#include "service/base/text.h"
#include "service/drivers/adb_error.h"

namespace uiwire::service {

void LogFollower::Subscribe(std::shared_ptr<LogSubscriber> subscriber,
                            int64_t phone_time) {
  const MutexLock lock(mutex_);
  if (session_ == nullptr) {
    session_ = std::make_shared<Session>();
    thread_.Post([this, session = session_, phone_time] {
      Follow(*session, LogCursor(phone_time));
    });
  }
  session_->subscribers.push_back(std::move(subscriber));
}

void LogFollower::Unsubscribe(const LogSubscriber* subscriber) {
  const MutexLock lock(mutex_);
  if (session_ == nullptr) return;
  std::erase_if(session_->subscribers,
                [&](const auto& other) { return other.get() == subscriber; });
  if (!session_->subscribers.empty()) return;
  if (session_->shell) session_->shell->Interrupt();
  session_ = nullptr;
}

void LogFollower::Follow(Session& session, LogCursor cursor) {
  // As long as a wait outlasts a replug.
  constexpr Duration kPatience = 15s;
  absl::Status failure;
  for (Instant worked_at = Now(); Now() < worked_at + kPatience;) {
    const auto shell = worker_.connection()->OpenShell();
    failure = shell.status();
    if (!failure.ok()) break;
    MutexLock lock(mutex_);
    if (session.subscribers.empty()) return;
    session.shell = *shell;
    lock.unlock();
    const Instant began = Now();
    const int64_t from = cursor.time();
    failure = ReadUntilCut(session, **shell, cursor);
    if (cursor.time() != from || Now() > began + kPatience) worked_at = Now();
    if ((*shell)->SleepUntil(Now() + 200ms)) return;
  }
  MutexLock lock(mutex_);
  if (session_.get() == &session) session_ = nullptr;
  const auto subscribers = std::move(session.subscribers);
  lock.unlock();
  for (const auto& subscriber : subscribers) subscriber->OnFailure(failure);
}

absl::Status LogFollower::ReadUntilCut(Session& session,
                                       const DeviceShell& shell,
                                       LogCursor& cursor) {
  constexpr size_t kLongestLine = 64 << 10;
  absl::StatusOr<adb::Socket> socket = shell.Start(
      "exec " + LogcatCommand(LogcatFrom(cursor.time())), Now() + 10s);
  RETURN_IF_ERROR(FromAdb(socket.status()));
  LogCursor repeats = cursor;
  std::string complaint;
  for (std::string unread;;) {
    const absl::StatusOr<absl::string_view> bytes =
        socket->Peek(Now() + 365 * 24 * 60min);
    RETURN_IF_ERROR(FromAdb(bytes.status()));
    if (bytes->empty())
      return Error(v1::REASON_BACKEND_ERROR, "logcat keeps ending ",
                   OneLine(complaint));
    absl::StrAppend(&unread, *bytes);
    socket->Consume(bytes->size());
    const size_t whole = unread.rfind('\n') + 1;
    std::vector<LogLinePtr> lines =
        ParseLog(absl::string_view(unread).substr(0, whole));
    complaint = lines.empty() ? unread.substr(0, 200) : "";
    unread.erase(0,
                 unread.size() - whole > kLongestLine ? unread.size() : whole);
    std::erase_if(lines,
                  [&](const LogLinePtr& line) { return repeats.Skip(*line); });
    if (lines.empty()) continue;
    for (const LogLinePtr& line : lines) cursor.Advance(*line);
    MutexLock lock(mutex_);
    const auto subscribers = session.subscribers;
    lock.unlock();
    for (const auto& subscriber : subscribers) subscriber->OnLines(lines);
  }
}

}  // namespace uiwire::service
