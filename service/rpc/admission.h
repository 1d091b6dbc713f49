#pragma once

#include <grpcpp/server_context.h>

#include "absl/container/flat_hash_set.h"
#include "service/base/call_context.h"
#include "service/base/log.h"
#include "service/base/mutex.h"
#include "service/base/quota.h"
#include "service/rpc/authenticator.h"
#include "service/rpc/metrics.h"

namespace uiwire::service {

class ServerCall;

// What every call passes through: authentication, risk classes, limits, metrics
// and the audit log. Ownership: borrows its arguments. Threads: any.
class Admission {
 public:
  Admission(Authenticator& authenticator, Metrics& metrics,
            size_t max_open_calls, size_t max_request_bytes,
            size_t max_unsent_bytes = 256 << 20,
            const Clock& clock = Clock::System());

  // Ends the open calls whose credentials no longer grant what they did.
  void Recheck();

 private:
  friend class ServerCall;

  // Anyone can cause a refusal, so only so many a second are logged.
  void AuditRefusal(const LogFields& fields);

  Instant Now() const { return clock_.Now(); }

  const Clock& clock_;
  Authenticator& authenticator_;
  Metrics& metrics_;
  Quota calls_;
  Quota request_bytes_;
  // Apart, so that a caller's large replies do not crowd out its small ones.
  Quota small_replies_;
  Quota large_replies_;

  Mutex mutex_;
  absl::flat_hash_set<const ServerCall*> named_calls_ ABSL_GUARDED_BY(mutex_);
  Instant refusals_since_ ABSL_GUARDED_BY(mutex_);
  int refusals_ ABSL_GUARDED_BY(mutex_) = 0;
};

// One call, from its arrival to its status.
class ServerCall {
 public:
  ServerCall(Admission& admission, grpc::ServerContextBase& context,
             const google::protobuf::Descriptor& request_type,
             CallContext::ProgressListener on_progress = nullptr);
  ServerCall(const ServerCall&) = delete;

  const CallContextPtr& context() const { return context_; }

  // Whether the caller is known, and has room. Admit() includes it.
  absl::Status Enter();

  // Whether the call may go on, with this as its first or only message.
  absl::Status Admit(const google::protobuf::Message& request);

  // Counts a reply against its caller's share until this call is destroyed.
  // Only the reply of a call that changed nothing can be refused.
  absl::Status HoldReply(size_t bytes);
  // The same for each message of a stream. It may outlive the call.
  std::function<absl::StatusOr<Quota::Permit>(size_t bytes)> ReplyReserver()
      const;

  void Cancel() const;

  // Call it exactly once, and finish the call with its result.
  grpc::Status End(const absl::Status& outcome);

 private:
  friend class Admission;

  void Audit(const absl::Status& outcome);

  Admission& admission_;
  grpc::ServerContextBase& grpc_context_;
  const google::protobuf::MethodDescriptor& method_;
  const absl::StatusOr<IdentityPtr> identity_;
  const CallContextPtr context_;
  std::optional<Quota::Permit> place_;
  Quota::Permit bytes_;
  Quota::Permit reply_;
  bool may_change_ = false;
  bool has_key_ = false;
  const WallTime received_ = std::chrono::system_clock::now();
  std::optional<LogFields> audited_;  // Set if even a success is recorded.
};

}  // namespace uiwire::service
