#pragma once

#include <map>
#include <mutex>

#include "service/base/node.h"
#include "service/farm/forwarder.h"
#include "service/engine/engine.h"

namespace uiwire {

// Puts a question to this node or to any other, alike.
// Ownership: borrows its arguments. Threads: any.
class Canvass {
 public:
  // How long one node's silence may hold up an answer about the whole farm.
  static constexpr Duration kPatience = 2s;

  template <typename Response>
  using Answers = std::map<std::string, absl::StatusOr<Response>>;

  Canvass(Engine& engine, Forwarder& forwarder)
      : engine_(engine), forwarder_(forwarder) {}

  Engine& engine() const { return engine_; }
  Forwarder& forwarder() const { return forwarder_; }

  // This one first.
  std::vector<std::string> Nodes() const {
    std::vector<std::string> names = {NodeName()};
    const std::shared_ptr<const farm::Directory> directory =
        forwarder_.membership().directory();
    for (const auto& [name, peer] : directory->peers()) names.push_back(name);
    return names;
  }

  static TaskPtr Briefly(const IdentityPtr& identity) {
    return std::make_shared<Task>(nullptr, identity,
                                  std::chrono::system_clock::now() + kPatience);
  }

  template <typename Response, typename Request>
  void Ask(const std::string& node, const Request& request, const TaskPtr& task,
           Done<Response> done) const {
    if (node != NodeName()) {
      const farm::PeerPtr peer =
          forwarder_.membership().directory()->Find(node);
      if (peer == nullptr)
        return done(Error(v1::REASON_NODE_UNAVAILABLE, "node ", node,
                          " has left the farm"));
      forwarder_.Ask(peer, request, task, std::move(done));
    } else if constexpr (std::is_same_v<Request, v1::ListTasksRequest>) {
      engine_.tasks().Run(request, task, std::move(done));
    } else {
      engine_.devices().Run(request, task, std::move(done));
    }
  }

  // Asks every node at once.
  template <typename Response, typename Request>
  void AskAll(const Request& request, const IdentityPtr& identity,
              std::function<void(Answers<Response>)> done) const {
    const std::vector<std::string> nodes = Nodes();
    const auto gathered =
        std::make_shared<std::pair<std::mutex, Answers<Response>>>();
    for (const std::string& node : nodes) {
      Ask<Response>(node, request, Briefly(identity),
                    [gathered, node, done,
                     expected = nodes.size()](absl::StatusOr<Response> answer) {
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

}  // namespace uiwire
