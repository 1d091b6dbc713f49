#include "service/rpc/admission.h"

#include "service/base/validation.h"
#include "service/engine/methods.h"
#include "service/farm/clock_offset.h"
#include "service/rpc/status.h"

namespace uiwire::service {

namespace {

constexpr size_t kLargeReply = 64 << 10;
// What gRPC holds for a message beside its bytes.
constexpr size_t kReplyOverhead = 1 << 10;

}  // namespace

Admission::Admission(Authenticator& authenticator, Metrics& metrics,
                     size_t max_open_calls, size_t max_request_bytes,
                     size_t max_unsent_bytes, const Clock& clock)
    : clock_(clock),
      authenticator_(authenticator),
      metrics_(metrics),
      calls_(max_open_calls, "open calls (--max_open_calls)"),
      request_bytes_(max_request_bytes,
                     "bytes of open requests (--max_request_bytes)"),
      small_replies_(max_unsent_bytes,
                     "bytes of small replies that their callers have not read "
                     "(--max_unsent_bytes)"),
      large_replies_(max_unsent_bytes,
                     "bytes of replies that their callers have not read "
                     "(--max_unsent_bytes)") {}

void Admission::Recheck() {
  std::vector<CallContextPtr> revoked;
  MutexLock lock(mutex_);
  for (const ServerCall* call : named_calls_) {
    // The node that a call came through answers for its caller.
    if (!call->context_->identity()->via_node.empty()) continue;
    const absl::StatusOr<IdentityPtr> now =
        authenticator_.Identify(call->grpc_context_);
    if (!now.ok() || **now != **call->identity_)
      revoked.push_back(call->context_);
  }
  lock.unlock();
  for (const CallContextPtr& context : revoked) {
    context->Stop(
        Error(v1::REASON_UNAUTHENTICATED,
              "the caller's grant was changed or withdrawn during the call"));
  }
}

void Admission::AuditRefusal(const LogFields& fields) {
  constexpr int kMostEachSecond = 100;
  MutexLock lock(mutex_);
  if (Now() > refusals_since_ + 1s) {
    refusals_since_ = Now();
    refusals_ = 0;
  }
  const int count = ++refusals_;
  lock.unlock();
  if (count <= kMostEachSecond) LogAudit("refused", fields);
  if (count == kMostEachSecond + 1)
    LogWarning("further refusals in this second are only counted");
}

ServerCall::ServerCall(Admission& admission, grpc::ServerContextBase& context,
                       const google::protobuf::Descriptor& request_type,
                       CallContext::ProgressListener on_progress)
    : admission_(admission),
      grpc_context_(context),
      method_(MethodOf(request_type)),
      identity_(admission.authenticator_.Identify(context)),
      context_(std::make_shared<CallContext>(
          std::move(on_progress), identity_.value_or(Anyone()),
          context.deadline(),
          admission.Now() - identity_.value_or(Anyone())->delay)) {
  admission_.metrics_.CallBegan(method_);
  if (context_->identity()->name.empty()) return;
  const MutexLock lock(admission_.mutex_);
  admission_.named_calls_.insert(this);
}

absl::Status ServerCall::Enter() {
  RETURN_IF_ERROR(identity_.status());
  if (!place_) {
    ASSIGN_OR_RETURN(place_, admission_.calls_.Take((*identity_)->account()));
  }
  return absl::OkStatus();
}

absl::Status ServerCall::Admit(const google::protobuf::Message& request) {
  RETURN_IF_ERROR(Enter());
  const Identity& identity = **identity_;
  const v1::Risk risk = RiskOf(method_, request);
  // An RPC whose class varies only acts through tasks, which have their own
  // lines.
  const auto* lease = dynamic_cast<const v1::AcquireLeaseRequest*>(&request);
  if (risk > v1::RISK_READ && !method_.options().HasExtension(v1::least_risk) &&
      !(lease && lease->dry_run())) {
    audited_ = {{"device", StringField(request, "serial")}};
    for (const char* field :
         {"owner", "path", "command", "template_id", "note", "package"})
      audited_->emplace_back(field, StringField(request, field));
    if (const auto* set =
            dynamic_cast<const v1::SetOutOfServiceRequest*>(&request))
      audited_->emplace_back("out_of_service",
                             set->out_of_service() ? "true" : "false");
  }
  RETURN_IF_ERROR(
      identity.Require(risk, absl::StrCat("this ", method_.name())));

  may_change_ = risk > v1::RISK_READ;
  has_key_ = !StringField(request, "idempotency_key").empty();
  if (may_change_) {
    RETURN_IF_ERROR(
        admission_.small_replies_.CheckOverdraft(identity.account()));
    RETURN_IF_ERROR(
        admission_.large_replies_.CheckOverdraft(identity.account()));
  }
  // Smaller ones are bounded well enough by their number.
  if (const size_t size = request.ByteSizeLong(); size > 2048) {
    ASSIGN_OR_RETURN(bytes_,
                     admission_.request_bytes_.Take(identity.account(), size));
  }
  return RefuseUnknown(request);
}

absl::Status ServerCall::HoldReply(size_t bytes) {
  if (!may_change_) {
    ASSIGN_OR_RETURN(reply_, ReplyReserver()(bytes));
  } else {
    reply_ =
        (bytes < kLargeReply ? admission_.small_replies_
                             : admission_.large_replies_)
            .Charge(context_->identity()->account(), bytes + kReplyOverhead);
  }
  return absl::OkStatus();
}

std::function<absl::StatusOr<Quota::Permit>(size_t)> ServerCall::ReplyReserver()
    const {
  return [small = admission_.small_replies_, large = admission_.large_replies_,
          identity = context_->identity()](size_t bytes) mutable {
    return (bytes < kLargeReply ? small : large)
        .Take(identity->account(), bytes + kReplyOverhead);
  };
}

void ServerCall::Cancel() const {
  context_->Stop(Error(v1::REASON_CANCELLED,
                       "the caller cancelled, or its deadline passed"));
}

void ServerCall::Audit(const absl::Status& outcome) {
  const v1::Reason reason = ReasonOf(outcome);
  const bool refused =
      reason == v1::REASON_FORBIDDEN || reason == v1::REASON_UNAUTHENTICATED;
  if (!refused && !audited_) return;
  LogFields fields = {{"caller", context_->identity()->name},
                      {"peer", grpc_context_.peer()},
                      {"via_node", context_->identity()->via_node},
                      {"method", std::string(method_.name())}};
  if (audited_) fields.insert(fields.end(), audited_->begin(), audited_->end());
  fields.emplace_back("outcome", OutcomeName(outcome));
  if (!refused) return LogAudit("call", fields);
  fields.emplace_back("cause", outcome.message());
  admission_.AuditRefusal(fields);
}

grpc::Status ServerCall::End(const absl::Status& outcome) {
  if (!context_->identity()->name.empty()) {
    const MutexLock lock(admission_.mutex_);
    admission_.named_calls_.erase(this);
  }
  place_.reset();
  bytes_.reset();
  admission_.metrics_.CallEnded(method_, outcome,
                                admission_.Now() - context_->arrived());
  Audit(outcome);
  if (!context_->identity()->via_node.empty())
    grpc_context_.AddTrailingMetadata(ClockOffset::kTrailer,
                                      ClockOffset::Report(received_));
  return ToGrpcStatus(outcome, has_key_, grpc_context_);
}

}  // namespace uiwire::service
