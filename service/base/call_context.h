#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "service/base/clock.h"
#include "service/base/identity.h"
#include "uiwire/v1/ui.pb.h"

namespace uiwire::service {

// Receives an outcome, exactly once, on any thread. It must not block.
template <typename T>
using Done = std::function<void(absl::StatusOr<T>)>;

// The life of one call: when it arrived, and whether it has been told to stop.
// Threads: any.
class CallContext {
 public:
  using ProgressListener = std::function<void(const v1::WaitProgress&)>;

  explicit CallContext(ProgressListener on_progress = nullptr,
                       IdentityPtr identity = Anyone(),
                       WallTime deadline = WallTime::max(),
                       Instant arrived = Now());

  // A context of the same caller and arrival, which can outlive this one's
  // call.
  std::shared_ptr<CallContext> Detached() const {
    return std::make_shared<CallContext>(nullptr, identity_, WallTime::max(),
                                         arrived_);
  }

  const std::string& id() const { return id_; }
  Instant arrived() const { return arrived_; }
  // The caller's own. The call is stopped then; this is for passing it on.
  WallTime deadline() const { return deadline_; }
  const IdentityPtr& identity() const { return identity_; }

  // Asks the call to end with `why`. The first request wins.
  void Stop(absl::Status why);
  absl::Status stopped() const;

  // As Stop(), but an action that has begun to send input gets to EndAction().
  void StopBetweenActions(absl::Status why);
  void EndAction();

  // Sets the one callback for whatever the call is now waiting on. It runs at
  // once if the call has already been stopped.
  void OnStop(std::function<void(const absl::Status&)> callback);

  // Fails if the call was stopped; otherwise records that input is leaving.
  absl::Status BeginInput();
  bool input_sent() const;

  void Report(const v1::WaitProgress& progress) const;

 private:
  const Instant arrived_;
  const WallTime deadline_;
  const std::string id_;
  const IdentityPtr identity_;
  const ProgressListener on_progress_;
  mutable std::mutex mutex_;
  absl::Status stopped_;
  std::function<void(const absl::Status&)> on_stop_;
  bool input_sent_ = false;
  bool mid_action_ = false;
  absl::Status stop_after_action_;
};

using CallContextPtr = std::shared_ptr<CallContext>;

}  // namespace uiwire::service
