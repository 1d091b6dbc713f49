#pragma once

#include "service/farm/farm_leases.h"
#include "service/farm/farm_lists.h"
#include "service/farm/farm_watch.h"
#include "service/farm/owner.h"

namespace uiwire::service {

// This node's part in a farm.
struct Farm {
  Farm(const FarmOptions& options, Engine& engine, Registry& registry)
      : registry(registry),
        membership(options),
        fan_out(engine, membership, forwarder) {}

  Registry& registry;
  Membership membership;
  Forwarder forwarder{membership};
  FanOut fan_out;
  FarmLeases leases{fan_out};
  Timer timer;
};

// Gives a call to this node's engine or, in a farm, to the nodes that its row
// of rpc_table.h names. A forwarded call goes no further. Threads: any.
class Router {
 public:
  // Both are borrowed. `farm` is null for a service that is in none.
  Router(Engine& engine, Farm* farm) : engine_(engine), farm_(farm) {}

  template <typename Request>
  void Run(const Request& request, const CallContextPtr& context,
           ReplyTo<Request> reply) const {
    if (farm_ == nullptr || !context->identity()->via_node.empty())
      return engine_.Run(request, context, std::move(reply));
    if constexpr (kTraitsOf<Request>.route == RpcTraits::kAnyNodes) {
      farm_->leases.Acquire(request, context, std::move(reply));
    } else if constexpr (kTraitsOf<Request>.route == RpcTraits::kAllNodes) {
      RunOnAll(request, context, std::move(reply));
    } else {
      const absl::StatusOr<PeerPtr> owner =
          OwnerOf(*farm_->membership.directory(), farm_->registry, request,
                  *context->identity());
      if (!owner.ok()) return DoneOf(reply)(owner.status());
      *owner ? farm_->forwarder.Forward(*owner, request, context, reply)
             : engine_.Run(request, context, reply);
    }
  }

 private:
  template <typename Request, typename Response>
  void RunOnAll(const Request& request, const CallContextPtr& context,
                Done<Response> done) const {
    ListFarm(farm_->fan_out, request, context->identity(), std::move(done));
  }
  template <typename Request, typename Event>
  void RunOnAll(const Request& request, const CallContextPtr& context,
                std::shared_ptr<Feed<Event>> feed) const {
    std::make_shared<FarmWatch<Request, Event>>(farm_->fan_out, farm_->timer,
                                                request, context, feed)
        ->Refresh();
  }

  Engine& engine_;
  Farm* farm_;
};

}  // namespace uiwire::service
