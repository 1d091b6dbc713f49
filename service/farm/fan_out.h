#pragma once

#include <map>

#include "service/base/mutex.h"
#include "service/base/node.h"
#include "service/engine/engine.h"
#include "service/farm/forwarder.h"

namespace uiwire::service {

// Makes a call on one node or on all, whether that is this node or another.
// Ownership: borrows its arguments. Threads: any.
class FanOut {
 public:
  // How long one node's silence may hold up an answer about the whole farm.
  static constexpr Duration kNodeTimeout = 2s;

  template <typename Response>
  using Answers = std::map<std::string, absl::StatusOr<Response>>;

  FanOut(Engine& engine, Membership& membership, Forwarder& forwarder)
      : engine_(engine), membership_(membership), forwarder_(forwarder) {}

  Engine& engine() const { return engine_; }
  Membership& membership() const { return membership_; }
  bool draining() const { return forwarder_.open_calls().closed(); }

  // This one first.
  std::vector<std::string> Nodes() const {
    std::vector<std::string> names = {NodeName()};
    const auto directory = membership_.directory();
    for (const auto& [name, peer] : directory->peers()) names.push_back(name);
    return names;
  }

  static CallContextPtr WithShortDeadline(const IdentityPtr& identity) {
    return std::make_shared<CallContext>(
        nullptr, identity, std::chrono::system_clock::now() + kNodeTimeout);
  }

  template <typename Request>
  void Call(const std::string& node, const Request& request,
            const CallContextPtr& context, ReplyTo<Request> reply) const {
    if (node == NodeName()) return engine_.Run(request, context, reply);
    if (const PeerPtr peer = membership_.directory()->Find(node))
      return forwarder_.Forward(peer, request, context, std::move(reply));
    DoneOf(reply)(Error(v1::REASON_NODE_UNAVAILABLE, "node ", node,
                        " has left the farm"));
  }

  // Calls every node at once.
  template <typename Response, typename Request>
  void CallAll(const Request& request, const IdentityPtr& identity,
               std::function<void(Answers<Response>)> done) const {
    const std::vector<std::string> nodes = Nodes();
    const auto gathered =
        std::make_shared<std::pair<Mutex, Answers<Response>>>();
    for (const std::string& node : nodes) {
      Call(node, request, WithShortDeadline(identity),
           [gathered, node, done,
            expected = nodes.size()](absl::StatusOr<Response> answer) {
             MutexLock lock(gathered->first);
             gathered->second.emplace(node, std::move(answer));
             if (gathered->second.size() < expected) return;
             lock.unlock();
             done(std::move(gathered->second));
           });
    }
  }

 private:
  Engine& engine_;
  Membership& membership_;
  Forwarder& forwarder_;
};

}  // namespace uiwire::service
