#pragma once

#include <functional>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "service/base/clock.h"
#include "service/farm/directory.h"

namespace uiwire::service {

// One call to another node, of any RPC and any shape. Messages are bytes.
struct RelayedCall {
  PeerPtr peer;
  std::string method;  // As in /uiwire.v1.UiService/Find.
  std::string header;  // From Membership::ForwardingHeader().
  WallTime deadline = WallTime::max();
  bool may_act = false;  // If the node is lost, it may have sent input.
  std::string request;

  // Only for a stream of requests: gives the next, or none at the end, which
  // `stop_requests` must bring about.
  std::function<void(std::function<void(std::optional<std::string>)>)>
      next_request;
  std::function<void()> stop_requests;

  // Gets each reply, and must call `more` once, when it has room for another.
  std::function<void(const std::string& reply, std::function<void()> more)>
      on_reply;

  // The node's own error as it gave it, or else NODE_UNAVAILABLE. Runs last.
  std::function<void(const absl::Status&)> on_end;
};

// Starts it. The result cancels it, and may be called at any time.
std::function<void()> Relay(RelayedCall relayed);

}  // namespace uiwire::service
