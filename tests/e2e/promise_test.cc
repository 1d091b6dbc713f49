// The five promises, each under a fault that tries to break it.

#include <set>

#include "tests/e2e/fixture.h"
#include "tests/support/deaf_client.h"

namespace uiwire::service::test {
namespace {

TEST_P(ConformanceTest, PromiseFreshACaptureUnderWayIsNotUsed) {
  Sim("fault hang-after-read");
  const int before = Captures();
  EXPECT_THAT(Dump(kSoon), FailsWith(v1::REASON_TIMEOUT, "no capture"));
  AwaitPhone(
      [&](PhoneState& state) { return state.captures_started > before; });
  Sim("screen home");
  auto later = std::async([&] { return Find("selector { text: 'Welcome' }"); });
  Sim("clear");
  EXPECT_EQ(Must(later.get()).match_count(), 1);
}

TEST_P(ConformanceTest, PromiseSharedTwoHundredWaitsCostWhatOneDoes) {
  constexpr int kWaits = 200;
  Ui ui(rig_.channel());
  const auto request = Proto<v1::WaitForRequest>(
      "until { selector { text: 'Welcome' } } timeout { seconds: 100 } "
      "poll_interval { seconds: 1 }");
  std::vector<grpc::ClientContext> contexts(kWaits);
  std::vector<std::unique_ptr<grpc::ClientReader<v1::WaitForResponse>>> streams;
  streams.reserve(kWaits);
  const int before = Captures();
  const Instant start = Now();
  for (auto& context : contexts)
    streams.push_back(ui.WaitFor(&context, request));
  v1::WaitForResponse message;
  for (auto& stream : streams) ASSERT_TRUE(stream->Read(&message));
  Sim("screen home");
  std::set<uint64_t> snapshots;
  for (auto& stream : streams) {
    while (stream->Read(&message)) {
    }
    EXPECT_TRUE(stream->Finish().ok());
    snapshots.insert(message.result().snapshot().id());
  }
  EXPECT_THAT(snapshots, SizeIs(1));
  // Android tells the agent of one new screen in several events.
  const int for_notices = absl::string_view(GetParam()) == "agent" ? 4 : 0;
  EXPECT_LE(Captures() - before, 2 + for_notices + (Now() - start) / 100ms);
  EXPECT_EQ(
      phone_->With([](PhoneState& state) { return state.captures_killed; }), 0);
}

TEST_F(ServiceTest, PromiseUnreadableIsNotAbsent) {
  for (const char* fault :
       {"null-root", "cut-off", "empty-hierarchy", "killed"}) {
    Sim(absl::StrCat("fault ", fault));
    int polls = 0;
    const auto outcome = Wait(
        absl::StrCat(
            "until { selector { text: 'Sign in' } condition: CONDITION_ABSENT }"
            "until { selector { text: 'Sign in' } negate: true }",
            kSoon),
        [&](const v1::WaitProgress& progress) {
          polls = progress.poll_count();
        });
    EXPECT_THAT(outcome, Not(IsOk())) << fault;
    EXPECT_GT(polls, 0) << fault;
    Sim("clear");
  }
}

TEST_P(ConformanceTest, PromiseAtMostOnceALostReplyIsNotResent) {
  Sim("fault input-hang");
  Sim("fault input-drops-link 1");
  const auto outcome = Act("tap { target { text: 'Remember me' } }");
  EXPECT_THAT(outcome, FailsWith(v1::REASON_OUTCOME_UNKNOWN, "acknowledged"));
  EXPECT_FALSE(DetailOf(outcome).retryable());
  Sim("clear");
  phone_->Unplug();
  phone_->Plug();
  PollUntil([&] { return Dump().ok(); });
  EXPECT_TRUE(Only("testid=remember").checked());
  EXPECT_THAT(Inputs(), SizeIs(1));
}

TEST_P(ConformanceTest, PromiseAtMostOnceNoTapFollowsItsTimeout) {
  Sim("fault hang");
  EXPECT_THAT(Act("tap { target { text: 'Remember me' } }", kSoon),
              FailsWith(v1::REASON_TIMEOUT, ""));
  EXPECT_THAT(Act("press { key: 'home' }", kSoon),
              FailsWith(v1::REASON_TIMEOUT, "not sent"));
  Sim("clear");
  Must(Dump());
  EXPECT_THAT(Inputs(), IsEmpty());
}

TEST_F(ServiceTest,
       PromiseOnTimeNobodyWaitsForAStuckPhoneASlowQueryOrADeafClient) {
  Restart(SIGTERM, {"--listen=127.0.0.1:0", "--http_listen=127.0.0.1:0",
                    "--max_unsent_bytes=4000000"});
  sim::Phone& healthy = rig_.AddPhone();
  healthy.With([](PhoneState& state) { state.android.app.feed_nodes = 1500; });
  healthy.Control({"screen", "feed"});
  const std::string on_healthy = " serial: '" + healthy.serial() + "' ";
  Sim("fault hang");
  EXPECT_THAT(Dump("serial: '" + phone_->serial() + "'" + kSoon),
              FailsWith(v1::REASON_TIMEOUT, "no capture"));

  std::string endless = "//*";
  for (int i = 0; i < 6; ++i)
    endless = absl::StrCat("//*[count(", endless, ")>0]");
  EXPECT_THAT(
      Find("selector { xpath: '" + endless + "' }" + on_healthy + kSoon),
      FailsWith(v1::REASON_TIMEOUT, "query did not finish"));

  // Each reply is far more than a stream's window, so the refusal shows that
  // the
  // client's buffers are full.
  DeafClient deaf(rig_.LoggedAfter("listening on "));
  for (int i = 0; i < 30; ++i)
    deaf.Call("/uiwire.v1.UiService/Dump", Proto<v1::DumpRequest>(on_healthy));
  PollUntil([&] {
    return rig_.Metric(
               R"(uiwire_calls_total{method="Dump",reason="OVERLOADED"})") >=
           20;
  });
  EXPECT_GT(Must(Dump(on_healthy)).xml().size(), 400'000);
  EXPECT_EQ(Must(Find("selector { text: 'News' }" + on_healthy)).match_count(),
            1);
  EXPECT_EQ(Must(Find("selector { xpath: '/hierarchy/node' }" + on_healthy))
                .match_count(),
            1);
}

}  // namespace
}  // namespace uiwire::service::test
