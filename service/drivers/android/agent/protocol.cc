#include "service/drivers/android/agent/protocol.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "adb/failure.h"
#include "adb/little_endian.h"
#include "service/base/error.h"
#include "service/drivers/webdriver/webdriver.h"

namespace uiwire::service {
namespace {

constexpr size_t kLongestLine = 4096;

Json Contact(std::initializer_list<std::pair<Duration, Point>> points) {
  Json contact = Json::array();
  for (const auto& [time, at] : points)
    contact.push_back({ToMillis(time), at.x, at.y});
  return contact;
}

}  // namespace

std::string EncodeAgentRequest(const Json& request) {
  const std::string text =
      request.dump(-1, ' ', false, Json::error_handler_t::replace);
  std::string frame = adb::ToLittleEndian(text.size());
  std::ranges::reverse(frame);
  return frame + text;
}

absl::StatusOr<AgentReply> ReadAgentReply(adb::Socket& socket,
                                          adb::Deadline deadline) {
  ASSIGN_OR_RETURN(std::string length, socket.Read(4, deadline));
  std::ranges::reverse(length);
  const size_t size = adb::FromLittleEndian(length);
  if (size > Screen::kMaxBytes + kLongestLine)
    return adb::Fail(adb::Failure::kTooLarge,
                     "the agent's reply is over the limit of 16 MiB");
  ASSIGN_OR_RETURN(std::string frame, socket.Read(size, deadline));
  socket.Rest();
  const size_t line_end = frame.find('\n');
  const Json head = line_end > kLongestLine
                        ? Json()
                        : Json::parse(frame.substr(0, line_end), nullptr,
                                      /*allow_exceptions=*/false);
  AgentReply reply = {OneLine(StringIn(head, "error"), 40),
                      OneLine(StringIn(head, "message"), 300)};
  if (reply.error.empty() &&
      (!head.is_object() || head.value("ok", Json()) != true))
    return adb::Fail(adb::Failure::kProtocol,
                     "the agent's reply makes no sense");
  if (const Json tree = head.value("tree", Json()); tree.is_number_unsigned())
    reply.tree = tree.get<uint32_t>();
  reply.body = std::move(frame.erase(0, line_end + 1));
  return reply;
}

std::optional<Json> AgentFingers(const Input& input) {
  if (const auto* tap = std::get_if<input::Tap>(&input)) {
    const Duration hold = tap->hold > 0s ? tap->hold : 10ms;
    Json contacts = Json::array({Contact({{0s, tap->at}, {hold, tap->at}})});
    // Android wants 40 to 300 ms between the two.
    if (tap->count == 2)
      contacts.push_back(
          Contact({{hold + 100ms, tap->at}, {2 * hold + 100ms, tap->at}}));
    return contacts;
  }
  if (const auto* swipe = std::get_if<input::Swipe>(&input)) {
    const Duration end = swipe->duration;
    return Json::array({swipe->fling
                            ? Contact({{0s, swipe->from}, {end, swipe->to}})
                            : Contact({{0s, swipe->from},
                                       {end, swipe->to},
                                       {end + 120ms, swipe->to}})});
  }
  if (const auto* drag = std::get_if<input::Drag>(&input)) {
    return Json::array({Contact({{0s, drag->from},
                                 {700ms, drag->from},
                                 {700ms + drag->duration, drag->to}})});
  }
  if (const auto* pinch = std::get_if<input::Pinch>(&input)) {
    const auto finger = [&](int side) {
      const Point center = pinch->center;
      return Contact({{0s, {center.x + side * pinch->from_radius, center.y}},
                      {400ms, {center.x + side * pinch->to_radius, center.y}}});
    };
    return Json::array({finger(-1), finger(1)});
  }
  return std::nullopt;
}

bool AgentOutput::Add(absl::string_view bytes) {
  const uint64_t before = last_notice_;
  for (const char c : bytes) {
    if (c != '\n') {
      if (line_.size() < kLongestLine) line_ += c;
      continue;
    }
    absl::string_view rest = line_;
    if (uint64_t number = 0; absl::ConsumePrefix(&rest, "changed ") &&
                             absl::SimpleAtoi(rest, &number)) {
      last_notice_ = std::max(last_notice_, number);
    } else if (line_ == "ready") {
      ready_ = true;
    } else if (absl::ConsumePrefix(&rest, "failed: ")) {
      words_ = std::string(rest);
    } else if (words_.size() < kLongestLine) {
      words_ += " " + line_;
    }
    line_.clear();
  }
  return last_notice_ > before;
}

std::string AgentOutput::words() const {
  return OneLine(words_ + " " + line_, 300);
}

}  // namespace uiwire::service
