#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include "service/drivers/device_connection.h"
#include "tests/support/fake_parts.h"
#include "tests/support/screens.h"

namespace uiwire::service::test {

struct ScreenState {
  std::string xml = Xml("");
  absl::Status capture_failure;
  bool proves_still = true;
  bool stalled = false;  // Captures and input block once started.
  int captures = 0;
  // Unset if the device will not say.
  std::optional<std::vector<Window>> windows = std::vector<Window>();
  bool stalled_before_input = false;
  int inputs_offered = 0;
  std::vector<Input> inputs;
  std::function<void(ScreenState&)> after_capture;
  std::function<void(ScreenState&)> after_input;
};

// A device that a test can stall, break and watch, with no I/O.
class FakeDriver final : public DeviceConnection,
                         public Driver,
                         public Watched<ScreenState> {
 public:
  using State = ScreenState;

  Watched<PartsState>& parts() { return *parts_; }

  Reading Capture() override {
    std::unique_lock lock(mutex_);
    ++state_.captures;
    Reading reading = {.screen = cache_.Get(state_.xml, Screen::Parse),
                       .driver = v1::DRIVER_UIAUTOMATOR,
                       .proves_still = state_.proves_still};
    if (!state_.capture_failure.ok()) reading.screen = state_.capture_failure;
    if (state_.after_capture) state_.after_capture(state_);
    Stall(lock);
    return reading;
  }

  absl::Status Send(const Input& input, const Gate& gate) override {
    std::unique_lock lock(mutex_);
    ++state_.inputs_offered;
    changed_.notify_all();
    changed_.wait(lock, [&] { return !state_.stalled_before_input; });
    RETURN_IF_ERROR(gate());
    state_.inputs.push_back(input);
    if (state_.after_input) state_.after_input(state_);
    Stall(lock);
    return absl::OkStatus();
  }

  bool Offers(v1::Driver) const override { return true; }
  Driver& driver() override { return *this; }
  Launcher& launcher() override { return workers_parts_; }
  Settings& settings() override { return workers_parts_; }
  DeviceSession OpenSession(Duration) const override {
    return FakeParts::OpenSession(parts_);
  }
  absl::Status Check(const Input&) override { return absl::OkStatus(); }
  std::optional<std::vector<Window>> ListAppWindows() override {
    return With([](State& state) { return state.windows; });
  }
  absl::StatusOr<std::string> Screenshot(Duration) const override {
    return Error(v1::REASON_UNSUPPORTED, "the fake has no pixels");
  }
  absl::StatusOr<DeviceFacts> Describe(Duration) const override {
    return DeviceFacts{"8.1.0"};
  }
  void Interrupt() override {
    With([](State& state) { state.stalled = false; });
  }

 private:
  void Stall(std::unique_lock<std::mutex>& lock) {
    changed_.notify_all();
    changed_.wait(lock, [&] { return !state_.stalled; });
  }

  const FakeParts::Shared parts_ = std::make_shared<Watched<PartsState>>();
  FakeParts workers_parts_{parts_};
  ScreenCache cache_;
};

}  // namespace uiwire::service::test
