#pragma once

#include <map>
#include <mutex>

#include "service/base/node.h"
#include "service/engine/engine.h"
#include "service/farm/forwarder.h"

namespace uiwire::service {

// Puts a question to this node or to any other, alike.
// Ownership: borrows its arguments. Threads: any.
class FanOut {
 public:
  // How long one node's silence may hold up an answer about the whole farm.
  static constexpr Duration kNodeTimeout = 2s;

  template <typename Response>
  using Answers = std::map<std::string, absl::StatusOr<Response>>;

  FanOut(Engine& engine, Forwarder& forwarder)
      : engine_(engine), forwarder_(forwarder) {}

  Engine& engine() const { return engine_; }
  Forwarder& forwarder() const { return forwarder_; }

  // This one first.
  std::vector<std::string> Nodes() const {
    std::vector<std::string> names = {NodeName()};
    const std::shared_ptr<const Directory> directory =
        forwarder_.membership().directory();
    for (const auto& [name, peer] : directory->peers()) names.push_back(name);
    return names;
  }

  static CallContextPtr WithShortDeadline(const IdentityPtr& identity) {
    return std::make_shared<CallContext>(
        nullptr, identity, std::chrono::system_clock::now() + kNodeTimeout);
  }

  template <typename Response, typename Request>
  void Call(const std::string& node, const Request& request,
            const CallContextPtr& context, Done<Response> done) const {
    if (node != NodeName()) {
      const PeerPtr peer = forwarder_.membership().directory()->Find(node);
      if (peer == nullptr)
        return done(Error(v1::REASON_NODE_UNAVAILABLE, "node ", node,
                          " has left the farm"));
      forwarder_.Call(peer, request, context, std::move(done));
    } else if constexpr (std::is_same_v<Request, v1::ListTasksRequest>) {
      engine_.tasks().Run(request, context, std::move(done));
    } else {
      engine_.devices().Run(request, context, std::move(done));
    }
  }

  // Asks every node at once.
  template <typename Response, typename Request>
  void CallAll(const Request& request, const IdentityPtr& identity,
               std::function<void(Answers<Response>)> done) const {
    const std::vector<std::string> nodes = Nodes();
    const auto gathered =
        std::make_shared<std::pair<std::mutex, Answers<Response>>>();
    for (const std::string& node : nodes) {
      Call<Response>(node, request, WithShortDeadline(identity),
                     [gathered, node, done, expected = nodes.size()](
                         absl::StatusOr<Response> answer) {
                       std::unique_lock lock(gathered->first);
                       gathered->second.emplace(node, std::move(answer));
                       if (gathered->second.size() < expected) return;
                       lock.unlock();
                       done(std::move(gathered->second));
                     });
    }
  }

 private:
  Engine& engine_;
  Forwarder& forwarder_;
};

}  // namespace uiwire::service
