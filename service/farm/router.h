#pragma once

#include <memory>

#include "service/farm/farm_leases.h"
#include "service/farm/farm_lists.h"
#include "service/farm/farm_watch.h"

namespace uiwire {

// This node's part in a farm.
struct Farm {
  Farm(const farm::Options& options, Engine& engine, Registry& registry)
      : membership(options),
        forwarder(membership, registry),
        canvass(engine, forwarder) {}

  farm::Membership membership;
  Forwarder forwarder;
  Canvass canvass;
  FarmLeases leases{canvass};
  Timer timer;
};

// Gives an admitted call to its desk here or, in a farm, to the node or nodes
// that it concerns. A call that was forwarded goes no further. Threads: any.
class Router {
 public:
  // `farm` is borrowed, and null for a service that is in none.
  explicit Router(Farm* farm) : farm_(farm) {}

  template <typename Desk, typename Request, typename Response>
  void Run(Desk& desk, const Request& request, const TaskPtr& task,
           Done<Response> done) const {
    if (StaysHere(*task)) return desk.Run(request, task, std::move(done));
    if constexpr (std::is_same_v<Request, v1::AcquireLeaseRequest>) {
      farm_->leases.Acquire(request, task, std::move(done));
    } else if constexpr (requires(Response list) {
                           list.unreachable_nodes();
                         }) {
      ListFarm(farm_->canvass, request, task->identity(), std::move(done));
    } else {
      const absl::StatusOr<farm::PeerPtr> owner =
          farm_->forwarder.OwnerOf(request, *task->identity());
      if (!owner.ok()) return done(owner.status());
      *owner ? farm_->forwarder.Ask(*owner, request, task, std::move(done))
             : desk.Run(request, task, std::move(done));
    }
  }

  template <typename Desk, typename Request, typename Event>
  void Watch(Desk& desk, const Request& request, const TaskPtr& task,
             const std::shared_ptr<Feed<Event>>& feed) const {
    if (StaysHere(*task)) return desk.Watch(request, task, feed);
    if constexpr (requires(Event event) { event.unreachable_node(); }) {
      std::make_shared<FarmWatch<Request, Event>>(farm_->canvass, farm_->timer,
                                                  request, task, feed)
          ->Tend();
    } else {
      const absl::StatusOr<farm::PeerPtr> owner =
          farm_->forwarder.OwnerOf(request, *task->identity());
      if (!owner.ok()) return feed->Close(owner.status());
      *owner ? farm_->forwarder.Stream(*owner, request, task, feed)
             : desk.Watch(request, task, feed);
    }
  }

  template <typename Desk, typename Request, typename Response>
  void Upload(Desk& desk, const Request& first, const TaskPtr& task,
              const std::shared_ptr<Feed<Request>>& rest,
              Done<Response> done) const {
    const absl::StatusOr<farm::PeerPtr> owner =
        StaysHere(*task) ? farm::PeerPtr()
                         : farm_->forwarder.OwnerOf(first, *task->identity());
    if (!owner.ok()) return done(owner.status());
    *owner ? farm_->forwarder.Ask(*owner, first, task, std::move(done), rest)
           : desk.Upload(first, task, rest, std::move(done));
  }

 private:
  bool StaysHere(const Task& task) const {
    return farm_ == nullptr || !task.identity()->via_node.empty();
  }

  Farm* farm_;
};

}  // namespace uiwire
