#include "service/drivers/android/agent/protocol.h"
#include "tests/fuzz/fuzz.h"

namespace uiwire::service::fuzz {

void Fuzz(absl::string_view input) {
  adb::Fd peer;
  adb::Socket socket = SocketWith(input, peer);
  const adb::Deadline deadline = adb::After(std::chrono::seconds(10));
  for (auto reply = ReadAgentReply(socket, deadline); reply.ok();
       reply = ReadAgentReply(socket, deadline)) {
    Require(input.find(reply->body) != absl::string_view::npos,
            "a body is a part of its frame");
    Require(reply->message.find('\n') == std::string::npos,
            "a message is one line");
  }

  AgentOutput whole;
  AgentOutput in_pieces;
  bool noticed = false;
  for (const char c : input) noticed |= in_pieces.Add({&c, 1});
  Require(whole.Add(input) == noticed && whole.ready() == in_pieces.ready() &&
              whole.words() == in_pieces.words(),
          "output means the same however it is cut");
}

}  // namespace uiwire::service::fuzz
