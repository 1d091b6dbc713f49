// The five promises, each under a fault that tries to break it.

#include <set>

#include "tests/e2e/fixture.h"
#include "tests/support/deaf_client.h"

namespace uiwire::service::test {
namespace {

TEST_P(ConformanceTest, PromiseFreshACaptureUnderWayIsNotUsed) {
  Sim("fault hang-after-read");
  auto earlier =
      std::async([&] { return Find("selector { text: 'Welcome' }"); });
  AwaitPhone([](PhoneState& state) { return state.hangs > 0; });
  Sim("screen home");
  // A wait is a task, which shows when the service has it. The old screen would
  // end it too.
  auto later = std::async([&] {
    return Wait(
        "until { selector { text: 'Welcome' } } until { selector { text: 'Sign "
        "in' } }");
  });
  PollUntil([&] {
    return !Must(rig_.Call(&Tasks::ListTasks, v1::ListTasksRequest()))
                .tasks()
                .empty();
  });
  Sim("clear");
  EXPECT_EQ(Must(earlier.get()).match_count(), 0);
  EXPECT_EQ(Must(later.get()).matched_index(), 0);
}

TEST_P(ConformanceTest, PromiseSharedTwoHundredWaitsCostWhatOneDoes) {
  constexpr int kWaits = 200;
  Sim("screen home");
  Sim("fault hang-after-read");
  auto first = std::async([&] { return Dump(); });
  AwaitPhone([](PhoneState& state) { return state.hangs > 0; });
  Ui ui(rig_.channel());
  const auto request = Proto<v1::WaitForRequest>(
      "until { selector { text: 'Welcome' } } timeout { seconds: 100 }");
  std::vector<grpc::ClientContext> contexts(kWaits);
  std::vector<std::unique_ptr<grpc::ClientReader<v1::WaitForResponse>>> streams;
  streams.reserve(kWaits);
  for (auto& context : contexts)
    streams.push_back(ui.WaitFor(&context, request));
  PollUntil([&] {
    return Must(rig_.Call(&Tasks::ListTasks,
                          Proto<v1::ListTasksRequest>(
                              "page_size: 1000 state: TASK_STATE_RUNNING")))
               .tasks_size() == kWaits;
  });
  const int before = Captures();
  Sim("clear");
  std::set<uint64_t> snapshots;
  for (auto& stream : streams) {
    v1::WaitForResponse message;
    while (stream->Read(&message)) {
    }
    EXPECT_TRUE(stream->Finish().ok());
    snapshots.insert(message.result().snapshot().id());
  }
  EXPECT_THAT(snapshots, SizeIs(1));
  EXPECT_EQ(Captures() - before, 1);
  EXPECT_EQ(
      phone_->With([](PhoneState& state) { return state.captures_killed; }), 0);
}

TEST_P(ConformanceTest, TwoHundredWaitsEndOnOneCapture) {
  Ui ui(rig_.channel());
  const auto request = Proto<v1::WaitForRequest>(
      "until { selector { text: 'Welcome' } } timeout { seconds: 100 } "
      "poll_interval { seconds: 1 }");
  std::vector<grpc::ClientContext> contexts(200);
  std::vector<std::unique_ptr<grpc::ClientReader<v1::WaitForResponse>>> streams;
  streams.reserve(contexts.size());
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
}

TEST_P(ConformanceTest, PromiseUnreadableIsNotAbsent) {
  const std::map<std::string, std::vector<const char*>> faults = {
      {"uiautomator", {"null-root", "cut-off", "empty-hierarchy", "killed"}},
      {"uiautomator2", {"null-root"}},
      {"agent", {"null-root", "cut-off", "empty-hierarchy"}},
      {"wda", {"null-root"}}};
  // The UiAutomator2 server waits this long for a window.
  phone_->With([](PhoneState& state) { state.options.idle_limit = 100ms; });
  for (const char* fault : faults.at(GetParam())) {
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

TEST_P(AndroidConformanceTest, PromiseWhatASystemDialogHidesIsNotAbsent) {
  Sim("anr");
  const Output wait =
      Cli({"wait", "text=Sign in", "--for", "absent", "--timeout", "2s"});
  EXPECT_EQ(wait.exit_code, 4) << wait.out << wait.err;
  const Output find = Cli({"find", "text=Sign in"});
  EXPECT_THAT(find.err, HasSubstr("GAP_ERROR_DIALOG"));
  EXPECT_EQ(find.exit_code, 4);
}

TEST_F(ServiceTest, PromiseADriverThatReadsOneWindowAsksForTheOthers) {
  const std::vector<std::string> wait = {"wait",   "text=Saved", "--for",
                                         "absent", "--timeout",  "3s"};
  EXPECT_THAT(Cli(wait).out,
              AllOf(Not(IsEmpty()), Not(HasSubstr("not verified"))));
  Sim("popup");
  EXPECT_THAT(Cli(wait).err, HasSubstr("which the driver did not read"));
  Sim("fault window-dump-timeout");
  EXPECT_THAT(Cli(wait).out, HasSubstr("(not verified: windows)"));
  EXPECT_THAT(Cli({"tap", "text=Saved", "--timeout", "2s"}).err,
              HasSubstr("(not verified: windows)"));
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

// The phone hangs until it is told otherwise, and each driver's own limit is
// far above the slack here.
TEST_P(ConformanceTest, PromiseOnTimeACallEndsAtItsTimeoutOnAStuckPhone) {
  Sim("fault hang");
  const std::function<absl::Status()> calls[] = {
      [&] { return Dump(kSoon).status(); },
      [&] {
        return Wait(absl::StrCat("until { selector { text: 'a' } }", kSoon))
            .status();
      },
      [&] { return Act("tap { target { text: 'a' } }", kSoon).status(); },
      [&] { return Batch(absl::StrCat("steps { dump {} }", kSoon)).status(); }};
  std::vector<std::future<void>> all;
  for (const auto& call : calls) {
    all.push_back(std::async(std::launch::async, [&] {
      const Instant start = Now();
      EXPECT_THAT(call(), FailsWith(v1::REASON_TIMEOUT, ""));
      EXPECT_THAT(Now() - start, AllOf(testing::Ge(2s), testing::Lt(4s)));
    }));
  }
}

TEST_P(AndroidConformanceTest,
       PromiseOnTimeNobodyWaitsForAStuckPhoneASlowQueryOrADeafClient) {
  Restart(SIGTERM, {"--listen=127.0.0.1:0", "--http_listen=127.0.0.1:0",
                    "--max_unsent_bytes=4000000",
                    std::string("--driver=") + GetParam()});
  sim::Phone& healthy =
      rig_.AddPhone({.sdk = 35, .runs_agent = true, .uia2_version = "10.6.6"});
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
  // the client's buffers are full.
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
