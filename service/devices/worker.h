#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "service/base/thread_pool.h"
#include "service/devices/capture.h"

namespace uiwire::service {

// The one thread that talks to a device. It takes captures and sends input,
// never both at once, and pending input goes first. It captures only when some
// observer is due, and hands each capture to all for whom it is fresh.
// Threads: any. No method blocks on the device, except the destructor.
class Worker {
 public:
  using DriverFactory = std::function<std::shared_ptr<Driver>()>;

  // Told of each capture, and of how many observers it served.
  using CaptureListener = std::function<void(const Capture&, size_t served)>;

  struct Interest {
    // Only captures that start from then on, and after all earlier input.
    Instant not_before;
    // How long the first look may wait for a capture that others would cause.
    Duration max_delay{};
    // Input may follow each look, so the next capture briefly waits for it.
    bool may_act = false;
    // Whether a readable capture should also list the other windows, which
    // costs the device a further request. Null is never.
    bool (*wants_windows)(const Reading&) = nullptr;
  };

  // `usual_driver` is what the service is expected to choose. The driver is
  // told to StopOnDevice() after `idle_stop` without use.
  Worker(DriverFactory make_driver, v1::Driver usual_driver, Duration idle_stop,
         CaptureListener on_capture);
  // Interrupts device work, and waits for the thread.
  ~Worker();

  // Counts a call as open. A driver other than the active one is
  // DRIVER_CONFLICT unless no other call is open and `may_switch`.
  absl::Status OpenCall(v1::Driver requested, bool may_switch);
  void CloseCall();

  // The observer is due as soon as a capture would be fresh for it. After each
  // it is not due until it calls Again(), so none starts for a call that ends.
  void Watch(std::shared_ptr<CaptureObserver> observer,
             const Interest& interest);
  void Again(const CaptureObserver* observer, const Capture& seen, Instant due);
  void Unwatch(const CaptureObserver* observer);

  // Runs `job` before the next capture. Whatever it does, no earlier capture
  // is served afterwards.
  void Post(std::function<void(Driver&)> job);

  // The screen may have changed by other means: no earlier capture is served.
  void Invalidate();

  // No input follows the last look after all.
  void EndHold();

  // Has the driver give up the device's automation connection, for a program on
  // the device that needs it. The future is ready once it has. Captures fail
  // until every call has had its Resume().
  std::future<void> Suspend();
  void Resume();

  // The link is gone: interrupts work on it, and forgets all that was cached.
  void Disconnect();

  // For the driver's methods that any thread may call.
  std::shared_ptr<const Driver> driver();

  // Has the driver StopOnDevice() once its current work is done, and captures
  // no more.
  void BeginClose();
  // Returns whether that happened by `deadline`.
  bool AwaitClosed(Instant deadline) { return thread_.Drain(deadline); }

 private:
  struct Entry {
    std::shared_ptr<CaptureObserver> observer;
    Interest interest;
    Instant due;
    uint64_t last_seen = 0;
  };
  using Lock = std::unique_lock<std::mutex>;

  // The methods below need `mutex_`. Those given the lock release it for I/O.
  const std::shared_ptr<Driver>& CurrentDriver();
  void Wake();
  void Serve(Lock& lock);
  void Use(Lock& lock, const std::function<void(Driver&)>& job);
  void CaptureAndPublish(Lock& lock);
  Instant EarliestDue() const;

  const DriverFactory make_driver_;
  const Duration idle_stop_;
  const CaptureListener on_capture_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<Driver> driver_;
  absl::flat_hash_map<const CaptureObserver*, Entry> entries_;
  std::deque<std::function<void(Driver&)>> jobs_;
  CapturePtr previous_;
  Instant valid_from_;  // Captures that started earlier are not served.
  Instant next_due_ = Instant::max();  // At or before EarliestDue().
  Instant hold_until_;
  Instant stop_at_ = Instant::max();
  uint64_t last_id_ = 0;
  int open_calls_ = 0;
  int suspensions_ = 0;
  v1::Driver wanted_ = v1::DRIVER_UNSPECIFIED;
  v1::Driver usual_;  // What the service chose last time.
  bool serving_ = false;
  bool closing_ = false;

  ThreadPool thread_{{.name = "worker"}};
};

}  // namespace uiwire::service
