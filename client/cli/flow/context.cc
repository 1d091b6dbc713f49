#include "client/cli/flow/context.h"

#include "absl/strings/str_cat.h"
#include "client/cli/flow/selectors.h"

namespace uiwire::cli::flow {
namespace {

using namespace std::chrono_literals;

// Enough for the slowest driver to read the screen.
constexpr Millis kTimeForOneRead = 5s;
constexpr Millis kLongestWait = 120s;

bool TimedOut(const StepFailure& failure) {
  return failure.detail.reason() == v1::REASON_TIMEOUT;
}

v1::WaitForRequest WaitRequest(const v1::Selector& selector,
                               const std::vector<v1::Condition>& conditions,
                               Millis timeout) {
  v1::WaitForRequest request;
  *request.mutable_timeout() =
      ToDuration(std::clamp<Millis>(timeout, 1ms, kLongestWait));
  for (const v1::Condition condition : conditions) {
    v1::Expectation& expectation = *request.add_until();
    *expectation.mutable_selector() = selector;
    expectation.set_condition(condition);
  }
  return request;
}

}  // namespace

Context::Context(Phone& phone, Strings variables, const RunOptions& options,
                 Secrets& secrets, FlowResult& result)
    : phone(phone),
      variables(std::move(variables), secrets,
                [&phone] {
                  return phone.platform() == v1::PLATFORM_IOS ? "ios"
                                                              : "android";
                }),
      options(options),
      secrets(secrets),
      result(result) {
  phone.secrets = [this] { return this->variables.SecretValues(); };
}

Millis Context::TimeUntil(Instant deadline) const {
  return std::chrono::ceil<Millis>(deadline - phone.Now());
}

void Context::NoteUnverified(
    const google::protobuf::RepeatedPtrField<std::string>& checks,
    const v1::Element& element) {
  for (const std::string& check : checks) {
    const std::string problem =
        check == "unique"
            ? "several elements match, and the first was taken: " +
                  DescribeElement(element)
            : "not verified: " + check;
    if (options.strict)
      throw StepFailure::Fatal(problem + ", which --strict refuses");
    Warn(problem + "; --strict refuses this");
  }
}

void Context::NoteUnverified(const StepFailure& absorbed) {
  const auto check = absorbed.detail.details().find("unverified");
  if (check != absorbed.detail.details().end())
    NoteUnverified(google::protobuf::RepeatedPtrField<std::string>(
        &check->second, &check->second + 1));
}

v1::Selector Context::SelectorFor(const Json& keys) const {
  return ToSelector(keys, options.strict);
}

v1::WaitResult Context::Await(const v1::Selector& selector,
                              v1::Condition wanted, Instant deadline) {
  while (TimeUntil(deadline) > 0ms) {
    Millis timeout{};
    try {
      return phone.Wait([&] {
        return WaitRequest(selector, {wanted}, timeout = TimeUntil(deadline));
      });
    } catch (const StepFailure& failure) {
      const bool is_answer =
          failure.kind == StepFailure::kTest || timeout >= kTimeForOneRead;
      if (!TimedOut(failure) || (timeout <= kLongestWait && is_answer)) throw;
    }
  }
  // One of the two holds on any screen that can be read.
  const bool wants_visible = wanted == v1::CONDITION_VISIBLE;
  v1::WaitResult seen = phone.Wait([&] {
    return WaitRequest(
        selector,
        {wanted, wants_visible ? v1::CONDITION_HIDDEN : v1::CONDITION_VISIBLE},
        2 * kTimeForOneRead);
  });
  if (seen.matched_index() == 0) return seen;
  StepFailure late = StepFailure::Test(absl::StrCat(
      wants_visible ? "no match is visible" : "a match is still visible",
      ", and the timeout, which counts from the last step that could change "
      "the screen, has passed"));
  late.detail.set_reason(v1::REASON_TIMEOUT);
  for (const std::string& check : seen.unverified())
    (*late.detail.mutable_details())["unverified"] = check;
  throw late;
}

v1::WaitResult Context::AwaitVisible(const v1::Selector& selector,
                                     Millis lookup_time) {
  return Await(selector, v1::CONDITION_VISIBLE,
               last_interaction_ + lookup_time);
}

void Context::AwaitHidden(const v1::Selector& selector, Millis lookup_time) {
  // What the last input brings up must have had time to show.
  phone.SleepUntil(last_input_ + 500ms);
  NoteUnverified(
      Await(selector, v1::CONDITION_HIDDEN, last_interaction_ + lookup_time)
          .unverified());
}

v1::WaitResult Context::AwaitIdle(Millis idle_time, Millis limit) {
  v1::WaitForRequest request;
  *request.mutable_timeout() =
      ToDuration(std::clamp<Millis>(limit, 1ms, kLongestWait));
  v1::Expectation& idle = *request.add_until();
  idle.set_condition(v1::CONDITION_IDLE);
  *idle.mutable_idle_time() = ToDuration(idle_time);
  settle_limit = 0ms;
  try {
    return phone.Wait([&] { return request; });
  } catch (const StepFailure& failure) {
    if (!TimedOut(failure) &&
        failure.detail.reason() != v1::REASON_UI_HIERARCHY_UNAVAILABLE)
      throw;
    return {};
  }
}

void Context::Settle() {
  if (settle_limit > 0ms) AwaitIdle(100ms, settle_limit);
}

v1::ActResponse Context::Send(const v1::UiAction& action,
                              std::optional<Millis> ready_timeout) {
  const auto note_input = [&] {
    last_input_ = last_interaction_ = phone.Now();
    settle_limit = 2s;
    tapped.reset();
  };
  v1::ActResponse reply;
  try {
    reply = phone.Act(action, ready_timeout);
  } catch (const StepFailure& failure) {
    if (failure.detail.details().contains("input_sent")) note_input();
    throw;
  }
  note_input();
  NoteUnverified(reply.unverified(), reply.element());
  return reply;
}

v1::ActResponse Context::SendTo(const v1::Selector& target,
                                const v1::UiAction& action,
                                Millis lookup_time) {
  const Millis left = TimeUntil(last_interaction_ + lookup_time);
  // The checks before a touch get their time, even if the lookup has used its
  // own.
  if (left < kTimeForOneRead) AwaitVisible(target, lookup_time);
  return Send(action, std::max(left, kTimeForOneRead));
}

}  // namespace uiwire::cli::flow
