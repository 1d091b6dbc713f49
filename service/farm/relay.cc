#include "service/farm/relay.h"

#include <grpcpp/generic/generic_stub.h>

#include "absl/strings/match.h"
#include "service/base/error.h"
#include "service/base/text.h"
#include "service/farm/membership.h"

namespace uiwire::service {
namespace {

absl::Status OutcomeOf(const RelayedCall& relayed, const grpc::Status& status) {
  if (status.ok()) return absl::OkStatus();
  v1::StatusDetails details;
  const bool is_its_own = details.ParseFromString(status.error_details()) &&
                          details.details_size() > 0;
  // It may not have heard of us from etcd yet, or be another node altogether.
  const bool refused_us =
      is_its_own &&
      Error(FromStatusDetails(details)).detail().details().contains("sender");
  if (is_its_own && !refused_us) return FromStatusDetails(details);

  Error lost(v1::REASON_NODE_UNAVAILABLE, "node ", relayed.peer->name, " at ",
             relayed.peer->record.address(),
             " did not answer: ", OneLine(status.error_message()));
  lost.Detail("node", relayed.peer->name);
  // gRPC has only these words for a call that never had a connection.
  const bool never_ran =
      refused_us || status.error_code() == grpc::StatusCode::UNIMPLEMENTED ||
      absl::StartsWith(status.error_message(),
                       "failed to connect to all addresses");
  return relayed.may_act && !never_ran ? lost.AfterInput() : lost;
}

// Each direction holds the call open, since its next step comes from outside.
class RelayReactor final
    : public grpc::ClientBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer> {
 public:
  explicit RelayReactor(RelayedCall relayed) : call_(std::move(relayed)) {}

  static std::function<void()> Start(
      const std::shared_ptr<RelayReactor>& relay) {
    relay->self_ = relay;
    const RelayedCall& relayed = relay->call_;
    relay->context_.AddMetadata(kForwardedHeader, relayed.header);
    relay->context_.set_deadline(relayed.deadline);
    grpc::GenericStub(relayed.peer->channel)
        .PrepareBidiStreamingCall(&relay->context_, relayed.method, {},
                                  relay.get());
    relay->AddMultipleHolds(2);
    relay->Write(relayed.request);
    relay->StartRead(&relay->received_);
    relay->StartCall();
    return [weak = std::weak_ptr(relay)] {
      if (const auto live = weak.lock()) live->context_.TryCancel();
    };
  }

 private:
  void Write(const std::string& bytes) {
    const grpc::Slice slice(bytes);
    sent_ = grpc::ByteBuffer(&slice, 1);
    call_.next_request ? StartWrite(&sent_) : StartWriteLast(&sent_, {});
  }

  void OnWriteDone(bool ok) override {
    if (!ok || !call_.next_request) return RemoveHold();
    call_.next_request([this](const std::optional<std::string>& next) {
      if (next) return Write(*next);
      StartWritesDone();
      RemoveHold();
    });
  }

  void OnReadDone(bool ok) override {
    if (!ok) {
      if (call_.stop_requests) call_.stop_requests();
      return RemoveHold();
    }
    grpc::Slice bytes;
    received_.DumpToSingleSlice(&bytes);
    call_.on_reply(std::string(bytes.begin(), bytes.end()),
                   [this] { StartRead(&received_); });
  }

  void OnDone(const grpc::Status& status) override {
    const std::shared_ptr<RelayReactor> last = std::move(self_);
    const auto& trailers = context_.GetServerTrailingMetadata();
    if (const auto report = trailers.find(ClockOffset::kTrailer);
        report != trailers.end()) {
      call_.peer->clock->Learn(started_,
                               {report->second.data(), report->second.size()},
                               std::chrono::system_clock::now());
    }
    call_.on_end(OutcomeOf(call_, status));
  }

  const RelayedCall call_;
  const WallTime started_ = std::chrono::system_clock::now();
  grpc::ClientContext context_;
  grpc::ByteBuffer sent_;
  grpc::ByteBuffer received_;
  std::shared_ptr<RelayReactor> self_;
};

}  // namespace

std::function<void()> Relay(RelayedCall relayed) {
  return RelayReactor::Start(
      std::make_shared<RelayReactor>(std::move(relayed)));
}

}  // namespace uiwire::service
