#pragma once

#include <grpcpp/server_context.h>

#include <mutex>

#include "absl/container/flat_hash_set.h"
#include "service/base/log.h"
#include "service/base/quota.h"
#include "service/rpc/authenticator.h"
#include "service/rpc/metrics.h"
#include "service/base/call_context.h"

namespace uiwire {

class Visit;

// What every call passes through: authentication, risk classes, limits, metrics
// and the audit log. Ownership: borrows its arguments. Threads: any.
class Reception {
 public:
  Reception(Authenticator& authenticator, Metrics& metrics,
            size_t max_open_calls, size_t max_request_bytes);

  // Ends the open calls whose credentials no longer grant what they did.
  void Recheck();

 private:
  friend class Visit;

  // Anyone can cause a refusal, so only so many a second are logged.
  void AuditRefusal(const LogFields& fields);

  Authenticator& authenticator_;
  Metrics& metrics_;
  Quota calls_;
  Quota request_bytes_;

  std::mutex mutex_;
  absl::flat_hash_set<const Visit*> named_visits_;
  Instant refusals_since_;
  int refusals_ = 0;
};

// One call, from its arrival to its status.
class Visit {
 public:
  Visit(Reception& reception, grpc::CallbackServerContext& context,
        const google::protobuf::Descriptor& request_type,
        Task::ProgressListener on_progress = nullptr);
  Visit(const Visit&) = delete;

  const TaskPtr& task() const { return task_; }

  // Whether the caller is known, and has room. Admit() includes it.
  absl::Status Enter();

  // Whether the call may go on, with this as its first or only message.
  absl::Status Admit(const google::protobuf::Message& request);

  void Cancel() const;

  // Call it exactly once, and finish the call with its result.
  grpc::Status End(const absl::Status& outcome);

 private:
  friend class Reception;

  void Audit(const absl::Status& outcome);

  Reception& reception_;
  grpc::CallbackServerContext& context_;
  const google::protobuf::MethodDescriptor& method_;
  const absl::StatusOr<IdentityPtr> identity_;
  const TaskPtr task_;
  std::optional<Quota::Permit> place_;
  Quota::Permit bytes_;
  std::optional<LogFields> audited_;  // Set if even a success is recorded.
};

}  // namespace uiwire
