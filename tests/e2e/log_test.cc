#include "tests/e2e/fixture.h"
#include "tests/support/deaf_client.h"

namespace uiwire::service::test {
namespace {

// It has had its `synced` by the time that it is made.
class LogReader {
 public:
  LogReader(const std::shared_ptr<grpc::Channel>& channel,
            const std::string& request)
      : stream_(Devices(channel).WatchLogs(
            &context_, Proto<v1::WatchLogsRequest>(request))) {
    while (Read() && !event_.synced()) {
    }
  }
  ~LogReader() { context_.TryCancel(); }

  // All since the last call, up to this message.
  std::vector<std::string> Until(const std::string& last) {
    while ((messages_.empty() || messages_.back() != last) && Read()) {
    }
    return std::exchange(messages_, {});
  }

  int64_t missed = 0;

 private:
  bool Read() {
    if (!stream_->Read(&event_)) return false;
    missed += event_.missed();
    for (const v1::LogEntry& entry : event_.entries())
      messages_.push_back(entry.message());
    return true;
  }

  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReader<v1::WatchLogsResponse>> stream_;
  v1::WatchLogsResponse event_;
  std::vector<std::string> messages_;
};

class LogTest : public ServiceTest {
 protected:
  auto FailAWait() {
    return Wait(std::string("until { selector { text: 'Nowhere' } }") + kSoon);
  }
};

TEST_F(LogTest, WatchersShareOneLogcatWhichEndsWithTheLast) {
  Sim("log old");
  {
    LogReader fresh(rig_.channel(), "");
    LogReader from_start(rig_.channel(), "since {} tags: 'Demo'");
    Sim("log new");
    EXPECT_THAT(fresh.Until("new"), ElementsAre("new"));
    EXPECT_THAT(from_start.Until("new"), ElementsAre("onCreate", "old", "new"));
    EXPECT_EQ(phone_->With([](PhoneState& state) { return state.logcats; }), 1);
  }
  AwaitPhone([](PhoneState& state) { return state.logcats == 0; });
}

TEST_F(LogTest, AnAppIsFollowedAcrossItsRestartAndReinstall) {
  LogReader reader(rig_.channel(), "package: 'com.example.demo' tags: 'Demo'");
  Must(Act("open_app { package: 'com.android.chrome' }"));
  Must(Act("open_app { package: 'com.example.demo' restart: true }"));
  phone_->With([](PhoneState& state) {
    state.android.ForceStop("com.example.demo");
    state.android.packages.apps.erase("com.example.demo");
    state.android.packages.Start(state.android.packages.Add({}));
  });
  Must(Act("open_app { package: 'com.example.demo' }"));
  Must(Act("fill { " + On("testid=email") + Text("hunter22") + "}"));
  Sim("log typed:hunter22");
  Sim("log end");
  EXPECT_THAT(reader.Until("end"),
              ElementsAre("onCreate", "onCreate", "typed:•••", "end"));
}

TEST_F(LogTest, ACutLogcatResumesWithNoLossAndNoRepeat) {
  LogReader reader(rig_.channel(), "tags: 'Demo'");
  Sim("log a 2");
  Sim("log b");
  reader.Until("b");
  Sim("fault logcat-cut-off 1");
  Sim("log c");
  EXPECT_THAT(reader.Until("c"), ElementsAre("c"));
  Sim("link drop");
  Sim("log d");
  EXPECT_THAT(reader.Until("d"), ElementsAre("d"));
}

TEST_F(LogTest, ASlowReaderIsToldWhatItMissedAndDelaysNoOther) {
  LogReader slow(NewConnection(rig_.address()), "tags: 'Demo'");
  LogReader quick(rig_.channel(), "tags: 'Demo'");
  constexpr int kRounds = 8;
  for (int round = 0; round < kRounds; ++round) {
    Sim("log " + std::string(2000, 'x') + " 500");
    Sim(absl::StrCat("log end", round));
    EXPECT_THAT(quick.Until(absl::StrCat("end", round)), SizeIs(501));
  }
  const size_t read = slow.Until(absl::StrCat("end", kRounds - 1)).size();
  EXPECT_GT(slow.missed, 0);
  EXPECT_EQ(read + slow.missed, kRounds * 501);
}

TEST_F(LogTest, AFailureNamesTheCrashFirstUntilTheAppIsOpenedAgain) {
  Must(Find("selector { text: 'Sign in' }"));
  Sim("crash");
  const auto crashed = FailAWait();
  ASSERT_THAT(crashed, FailsWith(v1::REASON_TIMEOUT, "Checkout.java:42"));
  EXPECT_THAT(
      std::string(crashed.status().message()),
      StartsWith("com.example.demo crashed: java.lang.IllegalStateException: "
                 "the cart is empty\n"));
  EXPECT_EQ(DetailOf(crashed).details().at("crashed"), "com.example.demo");
  EXPECT_THAT(Act("tap { " + On("text=Sign in") + "}", kSoon),
              FailsWith(v1::REASON_ELEMENT_NOT_FOUND, "demo crashed"));

  Must(Act("open_app { package: 'com.example.demo' }"));
  phone_->With([](PhoneState& state) {
    state.android.packages.Crash(
        *state.android.packages.Find("com.android.chrome"), /*native=*/false);
  });
  EXPECT_THAT(std::string(FailAWait().status().message()),
              StartsWith("waited"));
}

TEST_F(LogTest, ANativeCrashAHangAndACrashAtTheStartAreNamed) {
  Must(Find("selector { text: 'Sign in' }"));
  Sim("crash native");
  EXPECT_THAT(FailAWait(),
              FailsWith(v1::REASON_TIMEOUT,
                        "com.example.demo crashed: Fatal signal 11"));
  Must(Act("open_app { package: 'com.example.demo' }"));
  Sim("anr");
  EXPECT_THAT(
      FailAWait(),
      FailsWith(
          v1::REASON_TIMEOUT,
          "com.example.demo is not responding: Input dispatching timed out"));
  Sim("fault crash-on-start");
  EXPECT_THAT(Act("open_app { package: 'com.example.demo' restart: true }"),
              FailsWith(v1::REASON_NOT_CONFIRMED, "demo crashed"));
}

}  // namespace
}  // namespace uiwire::service::test
