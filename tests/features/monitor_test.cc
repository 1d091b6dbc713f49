// Watching waits, and the results of tests.

#include "service/engine/write_or_move_on.h"
#include "service/storage/tables.h"
#include "tests/engine/engine_fixture.h"

namespace uiwire::service::test {
namespace {

class MonitorTest : public EngineTest {
 protected:
  std::shared_ptr<TaskFeed> Watch(const std::string& text = "") {
    auto feed = std::make_shared<TaskFeed>(100);
    engine_.Run(Proto<v1::WatchTasksRequest>(text), NewCall(), feed);
    return feed;
  }
  // The first event that `is_wanted`.
  v1::WatchTasksResponse Await(
      TaskFeed& feed,
      const std::function<bool(const v1::WatchTasksResponse&)>& is_wanted) {
    while (true) {
      auto event = Must(service::Await<v1::WatchTasksResponse>(
          [&](auto done) { feed.Next(done); }));
      if (!event.resume_token().empty()) token_ = event.resume_token();
      if (is_wanted(event)) return event;
    }
  }
  v1::TaskInfo AwaitLook(TaskFeed& feed) {
    return Await(feed,
                 [](const auto& event) {
                   return event.progress().has_wait_progress();
                 })
        .progress();
  }
  v1::TaskInfo AwaitEnd(TaskFeed& feed) {
    return Await(feed, &v1::WatchTasksResponse::has_ended).ended();
  }

  auto Report(const std::string& result, const std::string& more = "",
              IdentityPtr caller = Anyone()) {
    return Start<v1::ReportResultRequest, v1::ReportResultResponse>(
               "result { " + result + " } " + more, NewCall(std::move(caller)))
        .get();
  }
  v1::GetStatsResponse Stats(Duration last = 365 * 24 * 60min,
                             IdentityPtr caller = Anyone()) {
    return Must(Start<v1::GetStatsRequest, v1::GetStatsResponse>(
                    "since { " +
                        ToProto(clock_.WallNow() - last).ShortDebugString() +
                        " }",
                    NewCall(std::move(caller)))
                    .get());
  }

  static constexpr char kForGo[] =
      "until { selector { text: 'Go' } } timeout { seconds: 100 } ";
  std::string token_;
};

TEST_F(MonitorTest, AWaitAStepAndAnActionEachSayWhatTheyAwaitAndUntilWhen) {
  Show(Showing("Wait"));
  const auto feed = Watch();
  const auto check = [&](auto call) {
    const v1::TaskInfo task = AwaitLook(*feed);
    EXPECT_EQ(FromProto(task.timeout()), 100s);
    EXPECT_GE(FromProto(task.deadline()), FromProto(task.created_at()) + 100s);
    EXPECT_EQ(task.expectations(0).selector().text(), "Go");
    clock_.Advance(81s);
    Show(Showing("Go"));
    EXPECT_THAT(call.get(), IsOk());
    EXPECT_TRUE(AwaitEnd(*feed).close_call());
    Show(Showing("Wait"));
  };
  check(Wait(kForGo));
  check(Batch(absl::StrCat("timeout { seconds: 120 } steps { wait_for { ",
                           kForGo, "} }")));
  check(
      Act("action { tap { target { text: 'Go' } } } timeout { seconds: 100 }"));
  Show(Showing("Go"));
  EXPECT_FALSE(Must(Wait(kForGo).get()).close_call());
}

TEST_F(MonitorTest, AQuestionThatThePhoneLeftUnansweredIsAFailure) {
  Show(Showing("Wait"));
  const auto feed = Watch();
  auto wait = Wait(absl::StrCat(kForGo, "may_time_out: true"));
  AwaitLook(*feed);
  Stall(true);
  const int before = Captures();
  phone_->WaitUntil([&](State& s) { return s.captures > before; });
  clock_.Advance(100s);
  EXPECT_EQ(AwaitEnd(*feed).state(), v1::TASK_STATE_FAILED);
}

TEST_F(MonitorTest, AQuestionThatTimesOutIsNoFailureAndStopsNoBatch) {
  constexpr char kAsk[] =
      "until { selector { text: 'Go' } } timeout { nanos: 1 } "
      "read_at_least_once: true may_time_out: true";
  Show(Showing("Wait"));
  const auto feed = Watch();
  EXPECT_THAT(Wait(kAsk).get(), FailsWith(v1::REASON_TIMEOUT, ""));
  const v1::TaskInfo ended = AwaitEnd(*feed);
  EXPECT_EQ(ended.state(), v1::TASK_STATE_UNMET);
  EXPECT_FALSE(ended.has_error());
  auto batch = Batch(absl::StrCat("steps { wait_for { ", kAsk,
                                  "} } steps { act { ", kPressBack, "} }"));
  EXPECT_FALSE(Must(batch.get()).results(0).wait_for().satisfied());
  EXPECT_EQ(Inputs(), 1);
}

TEST_F(MonitorTest, AResumedWatchGetsEachEndThatFitsOnce) {
  Show(Showing("Go"));
  Must(Wait(kForGo).get());
  const auto first = Watch("kinds: TASK_KIND_WAIT");
  Must(Wait(kForGo).get());
  AwaitEnd(*first);
  Must(Act(kPressBack).get());
  const std::string missed = Must(Wait(kForGo).get()).task_id();
  const auto second =
      Watch("kinds: TASK_KIND_WAIT resume_token: '" + token_ + "'");
  const auto any = [](const auto&) { return true; };
  EXPECT_EQ(Await(*second, any).ended().task_id(), missed);
  EXPECT_TRUE(Await(*second, any).synced());
  EXPECT_TRUE(Watch("resume_token: 'nonsense'")->closed());
}

TEST_F(MonitorTest, AReplyWaitsForItsTaskToBeStoredButNotForAStuckDisk) {
  const auto stored = [&] {
    int count = 0;
    EXPECT_THAT(ReadTasks(*journal_, [&](const TaskRow&) { ++count; }), IsOk());
    return count;
  };
  Show(Showing("Go"));
  std::promise<void> disk;
  journal_->Write({[freed = disk.get_future().share()](Database&) {
                    freed.wait();
                    return absl::OkStatus();
                  }},
                  Journal::Safety::kSurvivesCrash);
  const Instant began = clock_.Now();
  EXPECT_THAT(Wait(kForGo).get(), IsOk());
  EXPECT_THAT(Act(kPressBack).get(), IsOk());
  EXPECT_GE(clock_.Now() - began, 2 * kLongestWaitForWrite);
  EXPECT_EQ(stored(), 0);
  disk.set_value();
  journal_->Flush();
  EXPECT_EQ(stored(), 2);
}

TEST_F(MonitorTest, AnExpectationKeepsNoSecret) {
  Show(Showing("Go"));
  const auto feed = Watch();
  Must(
      Wait(
          "secrets: 'hunter22' until { selector { text_contains: 'hunter22' "
          "} negate: true } until { selector { text: 'Go' } } until { selector "
          "{ text: 'a' } condition: CONDITION_VALUE text: 'hunter2' }")
          .get());
  EXPECT_THAT(AwaitEnd(*feed).DebugString(), Not(HasSubstr("hunter2")));
}

TEST_F(MonitorTest, StatisticsCountEachRunOnceFromTheMomentAsked) {
  Must(Report("name: 'a' verdict: VERDICT_FAILED duration { seconds: 9 }"));
  clock_.Advance(1min);
  Must(
      Report("name: 'a' verdict: VERDICT_FAILED retried: true duration { "
             "seconds: 50 }"));
  for (int i = 0; i < 2; ++i)
    EXPECT_EQ(Must(Report("name: 'a' verdict: VERDICT_FLAKY duration { "
                          "seconds: 1 } close_calls: 2",
                          "idempotency_key: 'k'"))
                  .replayed(),
              i == 1);
  clock_.Advance(48 * 60min);
  Must(Report("name: 'a' verdict: VERDICT_PASSED duration { seconds: 2 }"));
  const auto sums = [](const v1::Stats& stats) {
    return std::vector<int64_t>{stats.runs(),
                                stats.failures(),
                                stats.flakes(),
                                stats.close_calls(),
                                stats.median_time().seconds(),
                                stats.slowest_time().seconds()};
  };
  EXPECT_THAT(sums(Stats().tests(0)), ElementsAre(3, 1, 1, 2, 2, 9));
  EXPECT_THAT(sums(Stats(48 * 60min + 30s).callers(0)),
              ElementsAre(2, 0, 1, 2, 1, 2));
  EXPECT_THAT(Must(Start<v1::ListResultsRequest, v1::ListResultsResponse>(
                       "verdict: VERDICT_FAILED")
                       .get())
                  .results(),
              SizeIs(1));
  EXPECT_THAT(Stats(1min, std::make_shared<Identity>(
                              Identity{.name = "other", .monitor = false}))
                  .tests(),
              IsEmpty());
  clock_.Advance(92 * 24 * 60min);
  EXPECT_THAT(Stats().tests(), IsEmpty());
  EXPECT_THAT(Report("name: 'a'"),
              FailsWith(v1::REASON_INVALID_ARGUMENT, "verdict"));
}

TEST_F(MonitorTest, APhoneIsSuspectOnlyForTestsThatPassElsewhere) {
  for (int i = 0; i < 4; ++i) {
    Must(Report("name: 'broken' serial: 'good' verdict: VERDICT_FAILED"));
    Must(Report("name: 'fine' serial: 'good' verdict: VERDICT_PASSED"));
    Must(Report(
        "name: 'fine' serial: 'bad' verdict: VERDICT_FAILED retried: true"));
  }
  const v1::GetStatsResponse stats = Stats();
  EXPECT_EQ(stats.devices(0).name(), "bad");
  EXPECT_TRUE(stats.devices(0).suspect());
  EXPECT_FALSE(stats.devices(1).suspect());
}

TEST_F(MonitorTest, ALeaseLeavesItsTimeHeldAndQueued) {
  const auto acquire = [&](const std::string& text) {
    return Start<v1::AcquireLeaseRequest, v1::AcquireLeaseResponse>(text);
  };
  Must(acquire("ttl { seconds: 30 }").get());
  auto next = acquire("wait { seconds: 600 }");
  clock_.Advance(30s);
  Must(Start<v1::ReleaseLeaseRequest, v1::ReleaseLeaseResponse>(
           "lease_id: '" + Must(next.get()).leases(0).lease_id() + "'")
           .get());
  journal_->Flush();
  const v1::Stats phone = Stats().devices(0);
  EXPECT_THAT((std::vector<int64_t>{phone.leases(), phone.time_held().seconds(),
                                    phone.time_queued().seconds()}),
              ElementsAre(2, 30, 30));
}

}  // namespace
}  // namespace uiwire::service::test
