#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "service/base/clock.h"
#include "service/base/identity.h"
#include "service/base/mutex.h"
#include "uiwire/v1/ui.pb.h"

namespace uiwire::service {

// Receives an outcome, exactly once, on any thread. It must not block.
template <typename T>
using Done = std::function<void(absl::StatusOr<T>)>;

// Keeps a stop callback registered for as long as a copy of it exists.
using StopHandle = std::shared_ptr<void>;

// Who made a call, when it arrived, and whether it has been told to stop.
// Threads: any.
class CallContext {
 public:
  using StopCallback = std::function<void(const absl::Status& why)>;
  using ProgressListener = std::function<void(const v1::WaitProgress&)>;

  explicit CallContext(ProgressListener on_progress = nullptr,
                       IdentityPtr identity = Anyone(),
                       WallTime deadline = WallTime::max(),
                       Instant arrived = Clock::System().Now());

  // A context of the same caller and arrival, which can outlive this one's
  // call.
  std::shared_ptr<CallContext> Detached() const {
    return std::make_shared<CallContext>(nullptr, identity_, WallTime::max(),
                                         arrived_);
  }

  const std::string& id() const { return id_; }
  Instant arrived() const { return arrived_; }
  // The gRPC deadline, for passing on to another node.
  WallTime deadline() const { return deadline_; }
  const IdentityPtr& identity() const { return identity_; }

  // Asks the call to end with `why`. The first request wins.
  void Stop(absl::Status why);
  absl::Status stopped() const;

  // As Stop(), but an action that has begun to send input gets to EndAction().
  void StopBetweenActions(absl::Status why);
  void EndAction();

  // Runs `callback` when the call is stopped, which may be now. Later ones run
  // first. Unlike std::stop_callback, dropping the handle never blocks, so a
  // callback that is running then must own what it uses.
  [[nodiscard]] StopHandle OnStop(StopCallback callback);

  // Fails if the call was stopped; otherwise records that input is leaving.
  absl::Status BeginInput();
  // Undoes the last BeginInput(), for input that the device refused untouched.
  void RetractInput();
  bool input_sent() const;

  void Report(const v1::WaitProgress& progress) const;

 private:
  const Instant arrived_;
  const WallTime deadline_;
  const std::string id_;
  const IdentityPtr identity_;
  const ProgressListener on_progress_;
  mutable Mutex mutex_;
  absl::Status stopped_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::weak_ptr<StopCallback>> on_stop_ ABSL_GUARDED_BY(mutex_);
  bool input_sent_ ABSL_GUARDED_BY(mutex_) = false;
  bool mid_action_ ABSL_GUARDED_BY(mutex_) = false;
  std::pair<bool, bool> before_input_
      ABSL_GUARDED_BY(mutex_);  // The two above.
  absl::Status stop_after_action_ ABSL_GUARDED_BY(mutex_);
};

using CallContextPtr = std::shared_ptr<CallContext>;

}  // namespace uiwire::service
