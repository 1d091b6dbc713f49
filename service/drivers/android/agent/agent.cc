#include "service/drivers/android/agent/agent.h"

#include "adb/failure.h"
#include "service/drivers/adb_error.h"
#include "service/drivers/android/shell_input.h"
#include "service/drivers/android/unsure_text.h"
#include "service/drivers/webdriver/webdriver.h"

namespace uiwire::service {
namespace {

// The request for `input`, given its node's name or null.
absl::StatusOr<Json> AgentRequestFor(const Input& input, const Json& node) {
  Json request;
  if (const auto* clipboard = std::get_if<input::Clipboard>(&input))
    return Json{{"op", "set_clipboard"}, {"text", clipboard->text}};
  if (const auto* key = std::get_if<input::Key>(&input))
    return Json{{"op", "key"}, {"code", key->code}};
  if (const auto* value = std::get_if<input::Value>(&input)) {
    if (node.is_null()) return NodeChanged();
    request = {{"op", "set_progress"},
               {"value", std::strtod(value->text.c_str(), nullptr)}};
    request.update(node);
    return request;
  }
  if (const auto* text = std::get_if<input::Text>(&input)) {
    if (text->as_keys) return Json{{"op", "type"}, {"text", text->text}};
    request = {
        {"op", "set_text"}, {"text", text->text}, {"append", !text->replace}};
  } else {
    request = {{"op", "touch"}, {"fingers", *AgentFingers(input)}};
  }
  if (!node.is_null()) request["expect"] = node;
  return request;
}

absl::Status AgentRefusal(const AgentReply& reply) {
  if (reply.error.empty()) return absl::OkStatus();
  if (reply.error == "stale") return NodeChanged();
  if (reply.error == "no_focus") return FocusLost();
  if (reply.error == "denied")
    return Error(v1::REASON_PERMISSION_DENIED,
                 "the device refused the input: ", reply.message);
  if (reply.error == "rejected")
    return Error(v1::REASON_NOT_CONFIRMED,
                 "the view did not take it: ", reply.message);
  if (reply.error == "failed")
    return Error(v1::REASON_OUTCOME_UNKNOWN,
                 "the input broke off: ", reply.message);
  return Error(reply.error == "unsupported" ? v1::REASON_UNSUPPORTED
                                            : v1::REASON_BACKEND_ERROR,
               "the agent refused the input: ", reply.message);
}

}  // namespace

absl::StatusOr<AgentReply> Agent::ReadTree() {
  for (int tries = 0; tries < 3; ++tries) {
    RETURN_IF_ERROR(process_.Ensure());
    absl::StatusOr<AgentReply> reply = process_.Exchange({{"op", "tree"}});
    if (reply.ok()) return reply;
    if (adb::FailureOf(reply.status()) != adb::Failure::kLinkLost)
      return FromAdb(reply.status());
  }
  return Error(v1::REASON_UIAUTOMATOR_FAILED, "the agent keeps crashing")
      .Retryable(true)
      .Remedy("Check `adb logcat -b crash`, or use another driver.");
}

Reading Agent::Capture() {
  uint64_t tree = 0;
  const auto read = [&]() -> absl::StatusOr<ScreenPtr> {
    ASSIGN_OR_RETURN(const AgentReply reply, ReadTree());
    if (!reply.error.empty()) {
      return Error(reply.error == "too_large"
                       ? v1::REASON_TOO_LARGE
                       : v1::REASON_UI_HIERARCHY_UNAVAILABLE,
                   "the screen could not be read: ", reply.message);
    }
    tree = uint64_t{process_.run()} << 32 | reply.tree;
    return cache_.Get(reply.body, Screen::Parse);
  };
  Reading reading = ReadingOf(read(), v1::DRIVER_AGENT);
  reading.tree = tree;

  has_all_windows_ =
      reading.screen.ok() && (*reading.screen)->has_all_windows();
  return reading;
}

std::optional<std::vector<Window>> Agent::ListWindows() {
  return has_all_windows_ ? std::optional(std::vector<Window>()) : std::nullopt;
}

Json Agent::NameOf(const NodeHandle& node) const {
  if (node.tree == 0 || node.tree >> 32 != process_.run()) return nullptr;
  return {{"tree", static_cast<uint32_t>(node.tree)}, {"node", node.id}};
}

ScreenPtr Agent::ReadNode(const NodeHandle& node) {
  Json request = NameOf(node);
  if (request.is_null()) return nullptr;
  request["op"] = "node";
  const absl::StatusOr<AgentReply> reply = process_.Exchange(request);
  if (!reply.ok() || !reply->error.empty()) return nullptr;
  const ScreenPtr alone = Screen::Parse(reply->body).value_or(nullptr);
  return alone != nullptr && alone->size() == 1 ? alone : nullptr;
}

std::optional<std::string> Agent::ReadClipboard() {
  const absl::StatusOr<AgentReply> reply =
      process_.Exchange({{"op", "get_clipboard"}});
  return reply.ok() && reply->error.empty() ? std::optional(reply->body)
                                            : std::nullopt;
}

absl::Status Agent::Check(const Input& input) {
  const auto* text = std::get_if<input::Text>(&input);
  if (text == nullptr || text->replace || !text->password ||
      text->existing_length == 0 || InputCommand(input).ok())
    return absl::OkStatus();
  return Error(v1::REASON_UNSUPPORTED, "only ASCII can be added to a password")
      .Remedy("Use fill with the whole text.");
}

absl::Status Agent::SendTo(const NodeHandle& node, const Input& input,
                           const Gate& gate) {
  RETURN_IF_ERROR(Check(input));
  if (std::holds_alternative<input::Panel>(input) ||
      std::holds_alternative<input::HideKeyboard>(input))
    return shell_.Send(input, gate);
  const auto* text = std::get_if<input::Text>(&input);
  // What cannot be typed as keys is written into the field's text.
  if (text && !text->replace && text->existing_is_unsure &&
      !InputCommand(input).ok())
    return AddToUnsureText(*this, *text, gate);
  RETURN_IF_ERROR(process_.Ensure());
  const Json name = NameOf(node);
  if (node.tree != 0 && name.is_null() && text == nullptr) return NodeChanged();
  ASSIGN_OR_RETURN(const Json request, AgentRequestFor(input, name));
  RETURN_IF_ERROR(gate());
  const absl::StatusOr<AgentReply> reply = process_.Exchange(request);
  if (!reply.ok()) return FromAdbInput(reply.status());
  // The agent has forgotten the field's tree, and typed nothing.
  if (text != nullptr && reply->error == "stale" && !name.is_null())
    return Send(input, gate);
  return AgentRefusal(*reply);
}

}  // namespace uiwire::service
