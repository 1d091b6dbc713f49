#include "service/rpc/status.h"

#include <algorithm>

#include "service/base/clock.h"
#include "service/base/error.h"
#include "service/base/text.h"

namespace uiwire::service {
namespace {

// The message travels twice: percent-encoded, and inside the base64 details.
constexpr size_t kEncodedMessageBytes = 1900;
constexpr size_t kStatusDetailsBytes = 4100;

std::string FitMessage(absl::string_view message) {
  size_t encoded = 0;
  size_t fitting = 0;
  for (; fitting < message.size() && encoded <= kEncodedMessageBytes;
       ++fitting) {
    const char c = message[fitting];
    encoded += c >= ' ' && c <= '~' && c != '%' ? 1 : 3;
  }
  return CutToBytes(message, fitting);
}

void FitDetail(v1::ErrorDetail& detail, size_t limit) {
  const auto fits = [&] { return detail.ByteSizeLong() <= limit; };
  auto& details = *detail.mutable_details();
  auto& completed = *detail.mutable_completed();
  for (auto& [key, value] : details) value = CutToBytes(value, 600);
  for (size_t bytes = 160; bytes >= 20 && !fits(); bytes /= 2) {
    for (std::string& summary : completed) summary = CutToBytes(summary, bytes);
  }
  for (int omitted = 1; !completed.empty() && !fits(); ++omitted) {
    completed.erase(completed.begin());
    details["completed_omitted"] = std::to_string(omitted);
  }
  // The largest go first, whole: half a locator would find something else.
  while (!details.empty() && !fits()) {
    details.erase(std::max_element(details.begin(), details.end(),
                                   [](const auto& a, const auto& b) {
                                     return a.second.size() < b.second.size();
                                   }));
  }
}

// How long a client should go on trying. Zero if the failure is the answer.
Duration RetryLimit(const v1::ErrorDetail& detail, bool has_key) {
  const bool sent = detail.details().contains("input_sent");
  switch (detail.reason()) {
    case v1::REASON_INTERRUPTED:
      return detail.retryable() ? 60s : 0s;
    // The task may have ended well on its own node, and only a key can ask.
    case v1::REASON_SHUTTING_DOWN:
    case v1::REASON_NODE_UNAVAILABLE:
      return !sent || (has_key && !detail.replayed()) ? 60s : 0s;
    // A service that has just started may not have found its devices yet.
    case v1::REASON_ADB_UNAVAILABLE:
    case v1::REASON_DEVICE_NOT_FOUND:
    case v1::REASON_DEVICE_OFFLINE:
    case v1::REASON_OVERLOADED:
      return sent ? 0s : 10s;
    default:
      return 0s;
  }
}

}  // namespace

grpc::Status ToGrpcStatus(const absl::Status& status, bool has_key,
                          grpc::ServerContextBase& context) {
  if (status.ok()) return grpc::Status::OK;
  Error error(status);
  // A farm's node may have set it, before this one learnt that input was sent.
  error.detail().clear_retry();
  if (const Duration limit = RetryLimit(error.detail(), has_key); limit > 0s) {
    v1::RetryPolicy& retry = *error.detail().mutable_retry();
    *retry.mutable_delay() = ToProto(200ms);
    *retry.mutable_limit() = ToProto(limit);
  }
  v1::StatusDetails envelope = ToStatusDetails(status);
  envelope.set_message(FitMessage(envelope.message()));
  constexpr size_t kEnvelopeOverhead = 64;
  FitDetail(error.detail(), kStatusDetailsBytes - kEnvelopeOverhead -
                                envelope.message().size());
  envelope.mutable_details(0)->PackFrom(error.detail());
  context.AddTrailingMetadata("uiwire-reason",
                              BareName(error.detail().reason()));
  return {static_cast<grpc::StatusCode>(envelope.code()), envelope.message(),
          envelope.SerializeAsString()};
}

}  // namespace uiwire::service
