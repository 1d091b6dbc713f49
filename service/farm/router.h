#pragma once

#include <memory>

#include "service/farm/farm_leases.h"
#include "service/farm/farm_lists.h"
#include "service/farm/farm_watch.h"

namespace uiwire::service {

// This node's part in a farm.
struct Farm {
  Farm(const FarmOptions& options, Engine& engine, Registry& registry)
      : membership(options),
        forwarder(membership, registry),
        fan_out(engine, forwarder) {}

  Membership membership;
  Forwarder forwarder;
  FanOut fan_out;
  FarmLeases leases{fan_out};
  Timer timer;
};

// Gives an admitted call to its handler here or, in a farm, to the node or
// nodes that it concerns. A call that was forwarded goes no further. Threads:
// any.
class Router {
 public:
  // `farm` is borrowed, and null for a service that is in none.
  explicit Router(Farm* farm) : farm_(farm) {}

  template <typename Handler, typename Request, typename Response>
  void Run(Handler& handler, const Request& request,
           const CallContextPtr& context, Done<Response> done) const {
    if (StaysHere(*context))
      return handler.Run(request, context, std::move(done));
    if constexpr (std::is_same_v<Request, v1::AcquireLeaseRequest>) {
      farm_->leases.Acquire(request, context, std::move(done));
    } else if constexpr (requires(Response list) {
                           list.unreachable_nodes();
                         }) {
      ListFarm(farm_->fan_out, request, context->identity(), std::move(done));
    } else {
      const absl::StatusOr<PeerPtr> owner =
          farm_->forwarder.OwnerOf(request, *context->identity());
      if (!owner.ok()) return done(owner.status());
      *owner ? farm_->forwarder.Call(*owner, request, context, std::move(done))
             : handler.Run(request, context, std::move(done));
    }
  }

  template <typename Handler, typename Request, typename Event>
  void Watch(Handler& handler, const Request& request,
             const CallContextPtr& context,
             const std::shared_ptr<Feed<Event>>& feed) const {
    if (StaysHere(*context)) return handler.Watch(request, context, feed);
    if constexpr (requires(Event event) { event.unreachable_node(); }) {
      std::make_shared<FarmWatch<Request, Event>>(farm_->fan_out, farm_->timer,
                                                  request, context, feed)
          ->Refresh();
    } else {
      const absl::StatusOr<PeerPtr> owner =
          farm_->forwarder.OwnerOf(request, *context->identity());
      if (!owner.ok()) return feed->Close(owner.status());
      *owner ? farm_->forwarder.Stream(*owner, request, context, feed)
             : handler.Watch(request, context, feed);
    }
  }

  template <typename Handler, typename Request, typename Response>
  void Upload(Handler& handler, const Request& first,
              const CallContextPtr& context,
              const std::shared_ptr<Feed<Request>>& rest,
              Done<Response> done) const {
    const absl::StatusOr<PeerPtr> owner =
        StaysHere(*context)
            ? PeerPtr()
            : farm_->forwarder.OwnerOf(first, *context->identity());
    if (!owner.ok()) return done(owner.status());
    *owner
        ? farm_->forwarder.Call(*owner, first, context, std::move(done), rest)
        : handler.Upload(first, context, rest, std::move(done));
  }

 private:
  bool StaysHere(const CallContext& context) const {
    return farm_ == nullptr || !context.identity()->via_node.empty();
  }

  Farm* farm_;
};

}  // namespace uiwire::service
