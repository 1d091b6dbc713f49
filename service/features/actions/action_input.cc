// The part of ActionContext that has the worker send input, or ask the device.

#include "service/calls/input_gate.h"
#include "service/calls/operation.h"
#include "service/features/actions/action_context.h"

namespace uiwire::service {
namespace {

constexpr Duration kCaptureValidFor = 1s;
// An animation that input has started rests at its start for about three
// frames.
constexpr Duration kAnimationStart = 100ms;

// What the worker answered, as opposed to no answer.
struct Acknowledged {
  absl::Status status;
};

}  // namespace

absl::Status ActionContext::OnWorker(
    std::function<absl::Status(DeviceConnection&, const Gate&)> job,
    bool only_reads) {
  const Instant send_by =
      captured_at_ && !sent_
          ? std::min(deadline_, *captured_at_ + kCaptureValidFor)
          : deadline_;
  const auto gate = std::make_shared<InputGate>(call_, send_by);
  const auto outcome = AwaitOperation<Acknowledged>(
      call_, deadline_, InputGate::NothingSent(), [&](auto operation) {
        call_.device->worker().Post(
            [operation, gate, job](DeviceConnection& device) {
              if (operation->ended()) return;
              operation->Finish(
                  Acknowledged{job(device, [&] { return gate->Pass(); })});
            },
            only_reads);
      });
  const InputGate::Outcome input = gate->Close();
  if (input == InputGate::Outcome::kSent)
    call_.device->feature_data().Get<SettlingAfterInput>().until =
        Now() + kAnimationStart;
  const bool refused =
      outcome.ok() && CauseOf(outcome->status) == Cause::kMoving;
  if (refused && input == InputGate::Outcome::kSent)
    call_.context->RetractInput();
  sent_ |= input == InputGate::Outcome::kSent && !refused;
  capture_went_stale_ = !sent_ &&
                        (refused || input == InputGate::Outcome::kTooLate) &&
                        Now() < deadline_;
  if (outcome.ok()) return outcome->status;
  if (input != InputGate::Outcome::kSent) return outcome.status();
  return Error(
      v1::REASON_OUTCOME_UNKNOWN, "the input was sent, and the call ended (",
      BareName(ReasonOf(outcome.status())), ") before it was acknowledged");
}

absl::Status ActionContext::Require(
    std::function<absl::Status(DeviceConnection&)> check) {
  return OnWorker(
      [check = std::move(check)](DeviceConnection& device, const Gate&) {
        return check(device);
      },
      /*only_reads=*/true);
}

absl::Status ActionContext::Require(const Input& input) {
  return Require([input](DeviceConnection& device) {
    return device.driver().Check(input);
  });
}

absl::StatusOr<std::optional<Rect>> ActionContext::Display() {
  return AskWorker<std::optional<Rect>>(
      [](DeviceConnection& device, const Gate&) {
        return device.driver().Display();
      });
}

absl::Status ActionContext::BeginChange() {
  deadline_ = deadline_after_input_;
  wants_windows_ = may_touch_ = is_target_missing_ = false;
  return InputGate::Prepare(call_, deadline_);
}

absl::Status ActionContext::Send(const Input& input, const Target* field) {
  NodeHandle node = std::exchange(to_recheck_, {});
  if (field != nullptr) {
    node = field->handle();
  } else if (restarts_ >= 3 && !std::holds_alternative<input::Value>(input)) {
    // Its words never rest, as a stopwatch's do not. Two captures show its
    // place.
    node = {};
  }
  if (needs_unlocked_ && !sent_) RETURN_IF_ERROR(CheckUnlocked());
  if (const auto* text = std::get_if<input::Text>(&input))
    text->password ? RememberSecret(text->text)
                   : call_.device->typed()->Remember(text->text);
  RETURN_IF_ERROR(BeginChange());
  return OnWorker(
      [input, node, device = call_.device](DeviceConnection& connection,
                                           const Gate& gate) {
        Driver& driver = connection.driver();
        absl::Status sent = node.tree == 0 ? driver.Send(input, gate)
                                           : driver.SendTo(node, input, gate);
        // The system may refuse a panel, and take every touch.
        if (!std::holds_alternative<input::Panel>(input))
          device->record().health.Note(DeviceHealth::kInput, sent);
        return sent;
      },
      /*only_reads=*/false);
}

absl::StatusOr<Confirmation> ActionContext::Make(Change change) {
  RETURN_IF_ERROR(BeginChange());
  return AskWorker<Confirmation>(std::move(change), /*only_reads=*/false);
}

absl::Status ActionContext::NoteSetting(const Setting& setting) {
  return NoteToUndo([&]() -> absl::StatusOr<Note> {
    ASSIGN_OR_RETURN(Setting::Saved before,
                     AskWorker<Setting::Saved>(
                         [setting](DeviceConnection& device, const Gate&) {
                           return device.settings().Save(setting);
                         }));
    return Note{setting.kind, setting.package, std::move(before.bytes)};
  });
}

absl::StatusOr<Confirmation> ActionContext::ChangeSetting(
    const Setting& setting) {
  RETURN_IF_ERROR(NoteSetting(setting));
  if (setting.kind == Setting::kClipboard)
    call_.device->typed()->Remember(std::get<std::string>(setting.value));
  return Make([setting](DeviceConnection& device, const Gate& gate) {
    return device.settings().Write(setting, gate);
  });
}

}  // namespace uiwire::service
