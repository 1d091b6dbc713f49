#include <atomic>
#include <future>

#include "service/base/call_context.h"
#include "service/base/fair_queue.h"
#include "service/base/feed.h"
#include "service/base/quota.h"
#include "service/base/text.h"
#include "service/base/thread_pool.h"
#include "service/base/timer.h"
#include "tests/support/fake_clock.h"
#include "tests/support/matchers.h"
#include "uiwire/v1/ui.pb.h"

namespace uiwire::service::test {
namespace {

TEST(TextTest, CutsByCharactersAndStaysValid) {
  EXPECT_EQ(OneLine("  a\n\tb\x1b[0m "), "a b [0m");
  EXPECT_EQ(OneLine("日本語のテキスト", 4), "日本語…");
  EXPECT_EQ(CutToBytes("日本語", 8), "日…");
  EXPECT_EQ(ValidUtf8("a\xff\xe6\x97"), "a���");
}

TEST(TextTest, FoldsWhatLooksAlike) {
  EXPECT_EQ(Fold(" Don’t\u00a0 use\nWi‑Fi "), "don't use wi-fi");
  EXPECT_EQ(Fold("ÉCOLE “ΟΔΟΣ”"), Fold("école \"οδος\""));
}

TEST(ErrorTest, EveryReasonKeepsItsNameAndHasARemedy) {
  for (int number = 1; number <= v1::Reason_MAX; ++number) {
    const auto reason = static_cast<v1::Reason>(number);
    EXPECT_THAT(absl::Status(Error(reason, "why")), FailsWith(reason, "why"));
  }
}

TEST(ErrorTest, NothingIsRetryableAfterInput) {
  const absl::Status status =
      Error(v1::REASON_DEVICE_OFFLINE, "gone").AfterInput();
  EXPECT_EQ(status.code(), absl::StatusCode::kAborted);
  EXPECT_EQ(ReasonOf(status), v1::REASON_DEVICE_OFFLINE);
  EXPECT_FALSE(IsRetryable(status));
}

TEST(ThreadPoolTest, RunsInOrderAndRefusesPastItsLimit) {
  std::vector<int> order;
  std::promise<void> started;
  std::promise<void> release;
  {
    ThreadPool pool({.queue_limit = 2});
    pool.Post([&] {
      started.set_value();
      release.get_future().wait();
    });
    started.get_future().wait();
    for (int i = 1; i <= 3; ++i)
      EXPECT_EQ(pool.Post([&order, i] { order.push_back(i); }), i <= 2);
    release.set_value();
  }
  EXPECT_THAT(order, ElementsAre(1, 2));
}

// As on a host that is so loaded that any two readings are far apart.
class JumpingClock final : public Clock {
 public:
  Instant Now() const override { return Instant(++readings * 1min); }
  void WaitUntil(std::condition_variable& changed, MutexLock& lock,
                 Instant) const override {
    changed.wait_for(lock, 1ms);
  }
  mutable std::atomic<int> readings = 0;
};

TEST(TimerTest, AJumpOfTheClockFiresNothingEarly) {
  const JumpingClock clock;
  Timer timer(clock);
  std::promise<int> fired;
  timer.At(Instant(50min), [&] { fired.set_value(clock.readings); });
  EXPECT_GE(fired.get_future().get(), 50);
}

TEST(FairQueueTest, DevicesAndThenCallersTakeTurnsWithinTheirShares) {
  FairQueue queue(/*per_device=*/2, /*per_caller=*/1);
  std::string order;
  const auto push = [&](const JobOwner& owner, char name) {
    queue.Push(owner, [&order, name] { order += name; });
  };
  const auto start_all = [&] {
    while (const auto next = queue.Pop()) next->second();
  };
  for (const char name : {'a', 'b', 'c'}) push({1, 1}, name);
  push({1, 2}, 'm');
  push({1, 3}, 'n');
  push({2, 1}, 'x');
  start_all();
  EXPECT_EQ(order, "axm");
  queue.Finished({1, 1});
  start_all();
  EXPECT_EQ(order, "axmn");
  queue.Finished({1, 2});
  queue.Finished({1, 3});
  start_all();
  EXPECT_EQ(order, "axmnb");
  EXPECT_EQ(queue.size(), 1);
}

TEST(FeedTest, MergesProgressAndOverflowsRatherThanDrop) {
  Feed<v1::Point> feed(3);
  const auto next = [&] {
    absl::StatusOr<v1::Point> got;
    feed.Next([&](absl::StatusOr<v1::Point> event) { got = event; });
    return got;
  };
  feed.Push(Proto<v1::Point>("x: 1"), "progress");
  feed.Push(Proto<v1::Point>("x: 2"));
  feed.Push(Proto<v1::Point>("x: 3"), "progress");
  EXPECT_EQ(Must(next()).x(), 3);
  EXPECT_EQ(Must(next()).x(), 2);
  for (int i = 0; i < 4; ++i) feed.Push({});
  EXPECT_THAT(next(), FailsWith(v1::REASON_OVERLOADED, "--max_watch_backlog"));
}

TEST(FeedTest, AnEventThatFeedsShareReachesEachWhole) {
  const Feed<v1::Point>::Sized shared = {
      std::make_shared<v1::Point>(Proto<v1::Point>("x: 7"))};
  Feed<v1::Point> one(3);
  Feed<v1::Point> other(3);
  one.Push(Proto<v1::Point>("x: 1"), "progress");
  one.PushShared(shared, "progress");
  other.PushShared(shared, "progress");
  other.Push(Proto<v1::Point>("x: 8"));
  int x = 0;
  one.Next([&](const absl::StatusOr<v1::Point>& event) { x = event->x(); });
  EXPECT_EQ(x, 7);
  bool has_more = false;
  EXPECT_EQ(other.Take(has_more).value().event->x(), 7);
  EXPECT_TRUE(has_more);
  EXPECT_EQ(other.Take(has_more).value().event->x(), 8);
  EXPECT_FALSE(has_more);
  EXPECT_FALSE(other.Take(has_more).has_value());
}

TEST(TimerTest, FiresOnTimeAndNotWhenCancelled) {
  std::atomic<bool> cancelled_ran = false;
  std::promise<Instant> fired;
  FakeClock clock;
  Timer timer(clock);
  // Callbacks run in order of time, so the cancelled one would have been first.
  const Timer::Handle earlier =
      timer.At(clock.Now() + 30min, [&] { cancelled_ran = true; });
  const Instant due = clock.Now() + 60min;
  timer.At(due, [&] { fired.set_value(clock.Now()); });
  timer.Cancel(earlier);
  clock.Advance(60min - 5ms);
  EXPECT_GE(fired.get_future().get(), due);
  EXPECT_FALSE(cancelled_ran);
}

TEST(CallContextTest, RunsEveryStopCallbackThatStillHasAHandle) {
  CallContext call;
  std::vector<int> ran;
  const auto note = [&](int number) {
    return call.OnStop(
        [&ran, number](const absl::Status&) { ran.push_back(number); });
  };
  std::vector<StopHandle> handles = {note(1), note(2), note(3)};
  handles[1] = nullptr;
  call.Stop(ShuttingDown());
  call.Stop(ShuttingDown());
  note(4);
  EXPECT_THAT(ran, ElementsAre(3, 1, 4));
}

TEST(QuotaTest, EachNewcomerFindsRoomAndPermitsGiveItBack) {
  Quota quota(16, "things");
  std::vector<Quota::Permit> held;
  const auto fill = [&](const std::string& account) {
    const size_t before = held.size();
    for (auto permit = quota.Take(account); permit.ok();
         permit = quota.Take(account))
      held.push_back(*permit);
    return held.size() - before;
  };
  EXPECT_THAT((std::vector{fill("a"), fill("b"), fill("c"), fill("d"),
                           fill("e"), fill("f")}),
              ElementsAre(8, 4, 2, 1, 1, 0));
  EXPECT_THAT(quota.Take("a"),
              FailsWith(v1::REASON_OVERLOADED, "limit of 16 things"));
  held.clear();
  EXPECT_EQ(fill("f"), 8);
  EXPECT_THAT(quota.Take("a", 9), Not(IsOk()));
}

}  // namespace
}  // namespace uiwire::service::test
