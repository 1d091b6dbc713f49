#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "client/cli/flow/phone.h"
#include "client/cli/flow/results.h"
#include "client/cli/flow/secrets.h"
#include "client/cli/flow/variables.h"

namespace uiwire::cli::flow {

inline constexpr Millis kLookupTime{17'000};
inline constexpr Millis kOptionalLookupTime{7'000};

struct RunOptions {
  bool strict = false;
  std::filesystem::path output_folder;
};

// What the commands of one run of a flow share: the phone, and Maestro's rules
// for how long to look and when to let the screen settle. Its calls throw
// StepFailure.
class Context {
 public:
  Context(Phone& phone, Strings variables, const RunOptions& options,
          Secrets& secrets, FlowResult& result);
  ~Context() { phone.secrets = nullptr; }

  v1::Selector SelectorFor(const Json& keys) const;

  // Waits until `lookup_time` after the last interaction, and reads the screen
  // at least once. A screen that cannot be read is a failure that is not a
  // test's.
  v1::WaitResult AwaitVisible(const v1::Selector& selector, Millis lookup_time);
  void AwaitHidden(const v1::Selector& selector, Millis lookup_time);
  // Empty if the screen did not come to rest within `limit`.
  v1::WaitResult AwaitIdle(Millis idle_time, Millis limit);

  // Lets what the last input started come to rest. An action on an element
  // needs none of this, since it waits for the element.
  void Settle();

  // Sends an action, after which the screen is unsettled.
  v1::ActResponse Send(const v1::UiAction& action,
                       std::optional<Millis> ready_timeout = std::nullopt);
  // As Send(), for one on `target`.
  v1::ActResponse SendTo(const v1::Selector& target, const v1::UiAction& action,
                         Millis lookup_time);
  // Timeouts count from now on.
  void NoteInteraction() { last_interaction_ = phone.Now(); }

  // A check that was not made is a warning, and with --strict a failure.
  void NoteUnverified(
      const google::protobuf::RepeatedPtrField<std::string>& checks,
      const v1::Element& element = {});
  // For a failure that the flow takes for an answer.
  void NoteUnverified(const StepFailure& absorbed);
  void Warn(const std::string& message) { warnings.push_back(message); }

  Phone& phone;
  Variables variables;
  const RunOptions& options;
  Secrets& secrets;
  FlowResult& result;

  std::vector<std::string> warnings;  // Of the step that is under way.
  Millis settle_limit{0};             // Zero once the screen has settled.
  // If the last input was a tap on an element: its selector, and the element.
  std::optional<std::pair<v1::Selector, v1::Element>> tapped;
  std::optional<std::filesystem::path> recording_to;

 private:
  Millis TimeUntil(Instant deadline) const;

  v1::WaitResult Await(const v1::Selector& selector, v1::Condition wanted,
                       Instant deadline);

  Instant last_interaction_ = phone.Now();
  Instant last_input_;
};

// One command, whose scripts have run.
struct Step {
  const Command& command;
  const Json arguments;

  Millis lookup_time() const {
    return command.optional ? kOptionalLookupTime : kLookupTime;
  }
};

// The commands that hold no others, by name.
using Handlers =
    std::map<std::string, std::function<void(Context&, const Step&)>>;
Handlers GestureHandlers();
Handlers TextHandlers();
Handlers AssertionHandlers();
Handlers DeviceHandlers();
Handlers MediaHandlers();

// Ends the flow's recording, if there is one, and saves it.
void FinishRecording(Context& context);

}  // namespace uiwire::cli::flow
