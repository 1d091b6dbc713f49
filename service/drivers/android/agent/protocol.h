// The agent's frames and lines, as docs/agent-protocol.md has them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "adb/socket.h"
#include "nlohmann/json.hpp"
#include "service/drivers/input.h"

namespace uiwire::service {

struct AgentReply {
  std::string error;  // A code such as "stale". Empty on success.
  std::string message;
  uint32_t tree = 0;
  std::string body;
};

std::string EncodeAgentRequest(const nlohmann::json& request);
// Errors are the adb library's. After one, the stream is out of step.
absl::StatusOr<AgentReply> ReadAgentReply(adb::Socket& socket,
                                          adb::Deadline deadline);

// The `fingers` of a touch. Empty for other input.
std::optional<nlohmann::json> AgentFingers(const Input& input);

// What the agent prints, among any noise of the runtime's.
class AgentOutput {
 public:
  // Returns whether `bytes` complete a notice that is newer than the last.
  bool Add(absl::string_view bytes);

  bool ready() const { return ready_; }
  // The start of whatever was no part of the protocol, on one line.
  std::string words() const;

 private:
  std::string line_;
  std::string words_;
  bool ready_ = false;
  uint64_t last_notice_ = 0;
};

}  // namespace uiwire::service
