#pragma once

#include <condition_variable>
#include <mutex>

#include "absl/container/flat_hash_set.h"
#include "service/base/call_context.h"
#include "service/base/feed.h"
#include "service/devices/registry.h"
#include "service/farm/membership.h"
#include "service/farm/relay.h"

namespace uiwire::service {

// Finds the node that a request is for, and passes it on. There is one method
// for each shape of call, and none for any RPC. Stopping a task ends its call.
// Ownership: borrows its arguments. Threads: any.
class Forwarder {
 public:
  Forwarder(Membership& membership, Registry& registry)
      : membership_(membership), registry_(registry) {}

  Membership& membership() const { return membership_; }

  // By its task id, lease id or serial. Null for this node.
  absl::StatusOr<PeerPtr> OwnerOf(const google::protobuf::Message& request,
                                  const Identity& identity) const;

  // For one request and one reply, or with `rest`, a stream of requests.
  template <typename Request, typename Response>
  void Call(const PeerPtr& peer, const Request& request,
            const CallContextPtr& context, Done<Response> done,
            std::shared_ptr<Feed<Request>> rest = nullptr) {
    const auto reply = std::make_shared<Response>();
    RelayedCall relayed;
    relayed.on_reply = [reply, context](const std::string& bytes,
                                        const auto& more) {
      if constexpr (std::is_same_v<Response, v1::WaitResult>) {
        v1::WaitForResponse message;
        message.ParseFromString(bytes);
        message.has_progress() ? context->Report(message.progress())
                               : reply->Swap(message.mutable_result());
      } else {
        reply->ParseFromString(bytes);
      }
      more();
    };
    relayed.on_end = [reply,
                      done = std::move(done)](const absl::Status& status) {
      status.ok() ? done(std::move(*reply)) : done(status);
    };
    if (rest) {
      relayed.stop_requests = [rest] { rest->Close(EndOfFeed()); };
      relayed.next_request = [rest](auto got) {
        rest->Next([got](const absl::StatusOr<Request>& next) {
          got(next.ok() ? std::optional(next->SerializeAsString())
                        : std::nullopt);
        });
      };
    }
    Start(peer, request, context, std::move(relayed));
  }

  // For a stream of replies, which is read no faster than `feed` is.
  template <typename Event>
  void Stream(const PeerPtr& peer, const google::protobuf::Message& request,
              const CallContextPtr& context,
              std::shared_ptr<Feed<Event>> feed) {
    RelayedCall relayed;
    relayed.on_reply = [feed](const std::string& bytes, const auto& more) {
      Event event;
      event.ParseFromString(bytes);
      feed->Push(event);
      feed->WhenEmpty(more);
    };
    relayed.on_end = [feed](const absl::Status& status) {
      feed->Close(status.ok() ? EndOfFeed() : status);
    };
    Start(peer, request, context, std::move(relayed),
          [feed](const absl::Status& why) { feed->Close(why); });
  }

  // Refuses new calls, and ends the open ones that cannot be acting.
  void BeginDrain();
  bool draining();
  // Gives the rest until `deadline`, and returns once all have ended.
  void Drain(Instant deadline);

 private:
  absl::StatusOr<PeerPtr> OwnerOfDevice(const std::string& serial,
                                        const Identity& identity) const;
  void Start(const PeerPtr& peer, const google::protobuf::Message& request,
             const CallContextPtr& context, RelayedCall relayed,
             const std::function<void(const absl::Status&)>& on_stop = nullptr);
  std::vector<CallContextPtr> Close();

  Membership& membership_;
  Registry& registry_;
  std::mutex mutex_;
  std::condition_variable all_ended_;
  absl::flat_hash_set<CallContextPtr> open_;
  bool closed_ = false;
};

}  // namespace uiwire::service
