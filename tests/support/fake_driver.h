#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include "service/drivers/device_connection.h"
#include "tests/support/screens.h"

namespace uiwire::service::test {

// A device that a test can stall, break and watch, with no I/O.
class FakeDriver final : public DeviceConnection, public Driver {
 public:
  struct State {
    std::string xml = Xml("");
    absl::Status capture_failure;
    bool proves_still = true;
    bool stalled = false;  // Captures and input block once started.
    int captures = 0;
    bool stalled_before_input = false;
    int inputs_offered = 0;
    std::vector<Input> inputs;
    std::function<void(State&)> after_capture;
    std::function<void(State&)> after_input;
  };

  template <typename Use>
  auto With(Use use) {
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
    return use(state_);
  }

  void WaitUntil(const std::function<bool(State&)>& holds) {
    std::unique_lock lock(mutex_);
    ASSERT_TRUE(changed_.wait_for(lock, 60s, [&] { return holds(state_); }));
  }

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
  Driver& SelectDriver(const DriverChoice&) override { return *this; }
  absl::Status Check(const Input&) override { return absl::OkStatus(); }
  std::optional<Rect> Display() override { return std::nullopt; }
  void StopOnDevice() override {}
  absl::StatusOr<std::string> Screenshot(Instant) const override {
    return Error(v1::REASON_UNSUPPORTED, "the fake has no pixels");
  }
  absl::StatusOr<DeviceFacts> Describe(Instant) const override {
    return DeviceFacts{"8.1.0"};
  }
  absl::StatusOr<std::shared_ptr<DeviceShell>> OpenShell() const override {
    return Error(v1::REASON_UNSUPPORTED, "the fake has no shell");
  }
  void Interrupt() override {
    With([](State& state) { state.stalled = false; });
  }

 private:
  void Stall(std::unique_lock<std::mutex>& lock) {
    changed_.notify_all();
    changed_.wait(lock, [&] { return !state_.stalled; });
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  State state_;
  ScreenCache cache_;
};

}  // namespace uiwire::service::test
