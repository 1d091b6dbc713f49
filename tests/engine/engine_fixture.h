#pragma once

#include <future>

#include "service/engine/engine.h"
#include "tests/sim/process.h"
#include "tests/support/fake_clock.h"
#include "tests/support/fake_driver.h"
#include "tests/support/listed.h"

namespace uiwire::service::test {

using State = FakeDriver::State;

inline std::string Showing(const std::string& text, int left = 0) {
  return Xml(N("Button", {left, 0, left + 100, 100},
               "clickable='true' text='" + text + "'"));
}

class EngineTest : public testing::Test {
 protected:
  EngineTest() {
    EXPECT_THAT(engine_.Load(), IsOk());
    Attach({{"phone", "device"}});
  }
  ~EngineTest() override {
    Stall(false);
    phone_->parts().With([](PartsState& s) { s.frozen = false; });
    engine_.Shutdown();
  }

  void Attach(const std::vector<adb::ListedDevice>& phones) {
    registry_.Update(0, Listed({"fake", 1}, phones, phone_));
  }

  CallContextPtr NewCall(IdentityPtr identity = Anyone()) {
    return std::make_shared<CallContext>(nullptr, std::move(identity),
                                         WallTime::max(), clock_.Now());
  }

  template <typename Request, typename Response>
  std::future<absl::StatusOr<Response>> Start(
      const std::string& text, CallContextPtr context = nullptr) {
    const auto outcome =
        std::make_shared<std::promise<absl::StatusOr<Response>>>();
    auto future = outcome->get_future();
    engine_.Run(Proto<Request>(text), context ? context : NewCall(),
                [outcome](absl::StatusOr<Response> result) {
                  outcome->set_value(std::move(result));
                });
    return future;
  }

  // The outcome of a call that has kMinute for a timeout, once that has passed.
  template <typename Future>
  auto AMinuteLater(Future call) {
    clock_.Advance(1min);
    return call.get();
  }
  auto Find(const std::string& text) {
    return Start<v1::FindRequest, v1::FindResponse>(text, nullptr);
  }
  auto Wait(const std::string& text, CallContextPtr context = nullptr) {
    return Start<v1::WaitForRequest, v1::WaitResult>(text, context);
  }
  auto Act(const std::string& text, CallContextPtr context = nullptr) {
    return Start<v1::ActRequest, v1::ActResponse>(text, context);
  }
  auto Batch(const std::string& text, CallContextPtr context = nullptr) {
    return Start<v1::BatchRequest, v1::BatchResponse>(text, context);
  }

  void Show(const std::string& xml) {
    phone_->With([&](State& s) { s.xml = xml; });
  }
  void Stall(bool stalled) {
    phone_->With([&](State& s) { s.stalled = stalled; });
  }
  int Captures() {
    return phone_->With([](State& s) { return s.captures; });
  }
  size_t Inputs() {
    return phone_->With([](State& s) { return s.inputs.size(); });
  }

  // Leaves the worker inside a capture of the current screen.
  auto StallInCapture() {
    Stall(true);
    const int before = Captures();
    auto find = Find("selector { text: 'old' } timeout { seconds: 120 }");
    phone_->WaitUntil([&](State& s) { return s.captures > before; });
    return find;
  }

  static constexpr char kPressBack[] = "action { press { key: 'back' } } ";
  static constexpr char kMinute[] = " timeout { seconds: 60 }";

  FakeClock clock_;

  const sim::ScratchFolder folder_;
  const std::unique_ptr<Journal> journal_ = Must(Journal::Open(folder_.path()));
  const std::shared_ptr<FakeDriver> phone_ = std::make_shared<FakeDriver>();
  Registry registry_{{.servers = {{"fake:1"}}, .clock = clock_}};
  Engine engine_{registry_,
                 *journal_,
                 {.limits = {.max_queued_actions = 16},
                  .policy = {.roots = Must(Roots::Parse({"/sdcard"}))}}};
};

}  // namespace uiwire::service::test
