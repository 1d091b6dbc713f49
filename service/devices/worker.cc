#include "service/devices/worker.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace uiwire::service {
namespace {

// Bounds how long an action may think before others' captures go on.
constexpr Duration kHoldForInput = 100ms;
// A wait for stillness looks at least this often.
constexpr Duration kLongestUnwatched = 100ms;

// Null if it lacks the pages that are wanted.
CapturePtr AsWanted(const CapturePtr& capture, bool wants_pages) {
  if (!wants_pages || !capture->readable() || capture->has_pages())
    return capture;
  if (capture->with_pages) return capture->with_pages;
  return WebViewsOf(**capture->screen).empty() ? capture : nullptr;
}

// Fills in what `now` knows from the capture `before`, which may be null.
void CarryOver(const CapturePtr& before, Instant last_input, Capture& now) {
  now.still_since = now.ended;
  // A failure is no change, or a dead phone would be polled at full speed.
  if (!before ||
      now.screen.value_or(nullptr) != before->screen.value_or(nullptr))
    return;
  now.changed = before->changed;
  if (now.readable() && now.coverage.gaps.empty() &&
      before->coverage.gaps.empty() && before->started >= last_input &&
      now.started - before->ended <= kLongestUnwatched)
    now.still_since = before->still_since;
}

}  // namespace

Worker::~Worker() {
  BeginClose();
  Disconnect();
}

absl::Status Worker::OpenCall(v1::Driver requested, bool may_switch) {
  const MutexLock lock(mutex_);
  const bool named = requested != v1::DRIVER_UNSPECIFIED;
  if (named && !Connection()->Offers(requested)) {
    return Error(v1::REASON_UNSUPPORTED, v1::Driver_Name(requested),
                 " is not for this device's platform")
        .Remedy("Leave `driver` unset.");
  }
  const bool is_free = open_calls_ == 0 && may_switch;
  const v1::Driver in_use =
      wanted_ != v1::DRIVER_UNSPECIFIED ? wanted_ : usual_;
  if (named && requested != in_use && !is_free) {
    return Error(v1::REASON_DRIVER_CONFLICT,
                 may_switch ? "other calls are" : "its lease holder is",
                 " using ", v1::Driver_Name(in_use), " on this device");
  }
  if (named && previous_ && previous_->driver != requested) valid_from_ = Now();
  if (named || is_free) wanted_ = requested;
  ++open_calls_;
  return absl::OkStatus();
}

void Worker::CloseCall() {
  const MutexLock lock(mutex_);
  --open_calls_;
}

void Worker::Watch(std::shared_ptr<CaptureObserver> observer,
                   const Interest& interest) {
  MutexLock lock(mutex_);
  const bool others_poll = !entries_.empty() && previous_ != nullptr;
  Entry& entry = entries_[observer.get()];
  entry = {observer, interest, std::max(Now(), interest.not_before)};
  entry.interest.not_before = std::max(interest.not_before, valid_from_);
  if (const CapturePtr cached =
          previous_ && previous_->readable() &&
                  previous_->started >= entry.interest.not_before
              ? AsWanted(previous_, interest.wants_pages)
              : nullptr) {
    entry.due = Instant::max();
    entry.last_seen = cached->id;
    lock.unlock();
    observer->OnCapture(cached);
    return;
  }
  if (others_poll) {
    entry.due = std::max(entry.due, previous_->started + interest.max_delay);
  }
  next_due_ = std::min(next_due_, entry.due);
  Wake();
}

void Worker::Again(const CaptureObserver* observer, const Capture& seen,
                   Instant due) {
  const MutexLock lock(mutex_);
  const auto entry = entries_.find(observer);
  if (entry == entries_.end() || entry->second.last_seen != seen.id) return;
  if (entry->second.interest.follows_changes && noticed_at_ >= seen.started)
    due = std::min(due, DueAfterNotice());
  entry->second.due = due;
  if (due < next_due_) {
    next_due_ = due;
    Wake();
  }
}

void Worker::NoticeChange() {
  const MutexLock lock(mutex_);
  noticed_at_ = Now();
  for (auto& [key, entry] : entries_) {
    // One that is not due at all is looking at a capture, and will call
    // Again().
    if (entry.interest.follows_changes && entry.due != Instant::max()) {
      entry.due = std::min(entry.due, DueAfterNotice());
      next_due_ = std::min(next_due_, entry.due);
    }
  }
  changed_.notify_one();
}

Instant Worker::DueAfterNotice() const {
  // So that a screen that never rests does not have a fast phone read flat out.
  return previous_ ? std::max(Now(), previous_->started + 25ms) : Now();
}

void Worker::Unwatch(const CaptureObserver* observer) {
  decltype(entries_)::node_type removed;  // Destroyed outside the lock.
  const MutexLock lock(mutex_);
  removed = entries_.extract(observer);
}

CapturePtr Worker::Latest(bool wants_pages) {
  const MutexLock lock(mutex_);
  return previous_ && previous_->readable() && previous_->started >= valid_from_
             ? AsWanted(previous_, wants_pages)
             : nullptr;
}

void Worker::Post(std::function<void(DeviceConnection&)> job, bool only_reads) {
  const MutexLock lock(mutex_);
  jobs_.push_back({std::move(job), only_reads});
  Wake();
}

void Worker::Invalidate() {
  const MutexLock lock(mutex_);
  valid_from_ = Now();
}

void Worker::EndHold() {
  const MutexLock lock(mutex_);
  if (std::exchange(hold_until_, Instant()) > Now()) changed_.notify_one();
}

std::future<void> Worker::Suspend() {
  const auto stopped = std::make_shared<std::promise<void>>();
  const MutexLock lock(mutex_);
  ++suspensions_;
  jobs_.push_back({[stopped](DeviceConnection& device) {
    device.driver().Stop();
    stopped->set_value();
  }});
  Wake();
  return stopped->get_future();
}

void Worker::Resume() {
  const MutexLock lock(mutex_);
  --suspensions_;
}

void Worker::Disconnect() {
  std::shared_ptr<DeviceConnection> dropped;
  const MutexLock lock(mutex_);
  dropped = std::exchange(connection_, nullptr);
  if (dropped) dropped->Interrupt();
  previous_ = nullptr;
  valid_from_ = Now();

  changed_.notify_one();
}

std::shared_ptr<const DeviceConnection> Worker::connection() {
  const MutexLock lock(mutex_);
  return Connection();
}

void Worker::BeginClose() {
  const MutexLock lock(mutex_);
  closing_ = true;
  changed_.notify_one();
}

const std::shared_ptr<DeviceConnection>& Worker::Connection() {
  if (connection_ == nullptr) {
    connection_ = connect_();
    connection_->on_screen_change = [this] { NoticeChange(); };
  }
  return connection_;
}

void Worker::Wake() {
  if (std::exchange(serving_, true)) return changed_.notify_one();
  thread_.Post([this] { Serve(); });
}

// Returns when there is nothing left to wait for.
void Worker::Serve() {
  MutexLock lock(mutex_);
  while (true) {
    const Instant now = Now();
    if (next_due_ <= now) next_due_ = EarliestDue();
    const Instant capture_at =
        closing_ ? Instant::max() : std::max(next_due_, hold_until_);
    if (!jobs_.empty()) {
      const Job job = std::move(jobs_.front());
      jobs_.pop_front();
      if (!job.only_reads) valid_from_ = now;
      hold_until_ = {};
      if (!closing_) Use(job.run);
    } else if (capture_at <= now) {
      CaptureAndPublish();
    } else if (stop_at_ != Instant::max() && (closing_ || stop_at_ <= now)) {
      Use([](DeviceConnection& device) { device.driver().Stop(); });
      stop_at_ = Instant::max();
    } else if (const Instant wake = std::min(capture_at, stop_at_);
               wake != Instant::max()) {
      options_.clock.WaitUntil(changed_, lock, wake);
    } else {
      serving_ = false;
      return;
    }
  }
}

void Worker::Use(const std::function<void(DeviceConnection&)>& job) {
  std::shared_ptr<DeviceConnection> connection = Connection();
  const DriverChoice choice = {wanted_, suspensions_ > 0};
  mutex_.unlock();
  connection->SelectDriver(choice);
  job(*connection);
  connection = nullptr;  // If it is the last owner, outside the lock.
  mutex_.lock();
  stop_at_ = Now() + options_.idle_stop;
}

std::shared_ptr<Capture> Worker::AddPages(std::shared_ptr<Capture>& capture) {
  if (!capture->readable()) return nullptr;
  const bool is_wanted = std::ranges::any_of(entries_, [&](const auto& entry) {
    const Interest& interest = entry.second.interest;
    return interest.wants_pages && interest.not_before <= capture->started;
  });
  std::shared_ptr<Capture> paged;
  Use([&](DeviceConnection& device) {
    paged = pages_.Read(*capture, is_wanted, device);
  });
  if (paged == nullptr || !paged->readable() ||
      !HasEmptyWebView(**capture->screen) || HasEmptyWebView(**paged->screen))
    return paged;
  capture = paged;
  return nullptr;
}

void Worker::CaptureAndPublish() {
  auto capture = std::make_shared<Capture>();
  const bool by_our_choice = wanted_ == v1::DRIVER_UNSPECIFIED;
  capture->id = ++last_id_;
  capture->changed = capture->started = Now();
  capture->wall_time = options_.clock.WallNow();
  Use([&](DeviceConnection& device) {
    static_cast<Reading&>(*capture) = device.driver().Capture();
  });
  const std::shared_ptr<Capture> paged = AddPages(capture);
  const auto is_wanted = [&](auto Interest::*wants) REQUIRES_LOCK(mutex_) {
    return capture->readable() &&
           std::ranges::any_of(entries_, [&](const auto& entry) {
             const Interest& interest = entry.second.interest;
             return interest.*wants &&
                    interest.not_before <= capture->started &&
                    (interest.*wants)(interest.wants_pages && paged ? *paged
                                                                    : *capture);
           });
  };
  capture->windows_were_asked = is_wanted(&Interest::wants_windows);
  const bool asks_for_apps = is_wanted(&Interest::wants_app_windows) &&
                             !(*capture->screen)->has_all_windows();
  if (capture->screen.ok())
    Use([&](DeviceConnection& device) {
      Driver& driver = device.driver();
      if (capture->windows_were_asked) capture->windows = driver.ListWindows();
      const auto apps = asks_for_apps ? driver.ListAppWindows() : std::nullopt;
      capture->coverage = CoverageOf(**capture->screen, asks_for_apps, apps);
      if (paged && paged->screen.ok())
        paged->coverage = CoverageOf(**paged->screen, asks_for_apps, apps);
    });
  capture->ended = Now();
  CarryOver(previous_, valid_from_, *capture);
  if (paged) {
    paged->ended = capture->ended;
    paged->windows_were_asked = capture->windows_were_asked;
    paged->windows = capture->windows;
    CarryOver(previous_ ? previous_->with_pages : nullptr, valid_from_, *paged);
    capture->with_pages = paged;
  }
  if (by_our_choice && capture->driver != v1::DRIVER_UNSPECIFIED)
    usual_ = capture->driver;
  const CapturePtr replaced = std::exchange(previous_, capture);

  std::vector<std::pair<std::shared_ptr<CaptureObserver>, CapturePtr>> served;
  for (auto& [key, entry] : entries_) {
    if (entry.interest.not_before > capture->started) continue;
    CapturePtr wanted = AsWanted(capture, entry.interest.wants_pages);
    if (wanted == nullptr) continue;
    entry.due = Instant::max();
    entry.last_seen = capture->id;
    if (entry.interest.may_act) hold_until_ = capture->ended + kHoldForInput;
    served.emplace_back(entry.observer, std::move(wanted));
  }
  mutex_.unlock();
  if (options_.on_capture) options_.on_capture(*capture, served.size());
  for (const auto& [observer, wanted] : served) observer->OnCapture(wanted);
  served.clear();
  mutex_.lock();
}

Instant Worker::EarliestDue() const {
  Instant earliest = Instant::max();
  for (const auto& [key, entry] : entries_)
    earliest = std::min(earliest, entry.due);
  return earliest;
}

}  // namespace uiwire::service
