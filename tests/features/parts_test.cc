#include "tests/engine/engine_fixture.h"

namespace uiwire::service::test {
namespace {

// The features that use a device's parts: apps, settings, logs, recording and
// files.
class PartsTest : public EngineTest {
 protected:
  Watched<PartsState>& parts() { return phone_->parts(); }
  std::vector<std::string> Changes() {
    return parts().With([](PartsState& s) { return s.changes; });
  }
  void Answer(std::vector<absl::StatusOr<Confirmation>> answers) {
    parts().With([&](PartsState& s) { s.answers = answers; });
  }
  void Freeze(bool frozen) {
    parts().With([&](PartsState& s) { s.frozen = frozen; });
  }
  void AwaitBlocked() {
    parts().WaitUntil([](PartsState& s) { return s.blocked > 0; });
  }

  std::string Lease() {
    return " lease_id: '" +
           Must(Start<v1::AcquireLeaseRequest, v1::AcquireLeaseResponse>(
                    "ttl { seconds: 3600 }")
                    .get())
               .leases(0)
               .lease_id() +
           "'";
  }
  void Release(const std::string& lease) {
    Must(Start<v1::ReleaseLeaseRequest, v1::ReleaseLeaseResponse>(lease).get());
  }

  template <typename Request, typename Event>
  auto Stream(const std::string& text, const CallContextPtr& caller,
              typename Feed<Event>::Reserver reserve = nullptr) {
    auto feed = std::make_shared<Feed<Event>>(100, reserve);
    engine_.Run(Proto<Request>(text), caller, feed);
    return feed;
  }
  template <typename Event>
  static absl::StatusOr<Event> Next(Feed<Event>& feed) {
    const auto next = std::make_shared<std::promise<absl::StatusOr<Event>>>();
    auto future = next->get_future();
    feed.Next([next](absl::StatusOr<Event> event) { next->set_value(event); });
    return future.get();
  }

  auto Install(const std::string& first,
               const std::vector<std::string>& rest = {}) {
    const auto feed = std::make_shared<Feed<v1::InstallAppRequest>>(100);
    for (const std::string& message : rest)
      feed->Push(Proto<v1::InstallAppRequest>(message));
    const auto outcome = std::make_shared<
        std::promise<absl::StatusOr<v1::InstallAppResponse>>>();
    auto future = outcome->get_future();
    engine_.Run(Proto<v1::InstallAppRequest>(first), NewCall(),
                {feed, [outcome](auto result) { outcome->set_value(result); }});
    return future;
  }
  auto Record(const std::string& text = "") {
    return Start<v1::StartRecordingRequest, v1::StartRecordingResponse>(text)
        .get();
  }
  void Log(int64_t time, const std::string& message) {
    parts().With([&](PartsState& s) {
      s.log.push_back(
          std::make_shared<LogLine>(LogLine{.time = time, .message = message}));
    });
  }
  static std::string NextMessage(Feed<v1::WatchLogsResponse>& feed) {
    std::string messages;
    while (messages.empty()) {
      const v1::WatchLogsResponse event = Must(Next(feed));
      for (const v1::LogEntry& entry : event.entries())
        messages += entry.message();
    }
    return messages;
  }

  static constexpr char kDarken[] = "action { set_dark_mode { on: true } }";
};

TEST_F(PartsTest, AnInstallJoinsItsPiecesAndPassesOnWhatWasNotVerified) {
  Answer({Confirmation::Unverified("replaced")});
  const v1::InstallAppResponse reply = Must(
      Install("content: 'ba'",
              {"content: 'se'", "content: 'split' next_file: true last: true"})
          .get());
  EXPECT_THAT(Changes(), ElementsAre("install base split"));
  EXPECT_THAT(reply.unverified(), ElementsAre("replaced"));
}

TEST_F(PartsTest, AnInstallThatIsDamagedOrNeverFinishedChangesNothing) {
  EXPECT_THAT(
      Install("content: 'a' last: true sha256: '" + std::string(64, '0') + "'")
          .get(),
      FailsWith(v1::REASON_INVALID_ARGUMENT, "sha256"));
  EXPECT_THAT(AMinuteLater(Install(std::string("content: 'a'") + kMinute)),
              FailsWith(v1::REASON_TIMEOUT, ""));
  EXPECT_THAT(Changes(), IsEmpty());
}

TEST_F(PartsTest, NoPartChangesAPhoneOnceTheLeaseHasEnded) {
  for (const char* action :
       {"clear_app { package: 'a.b' }", "stop_app { package: 'a.b' }",
        "vibrate {}", "set_dark_mode { on: true }", ""}) {
    const std::string lease = Lease();
    Freeze(true);
    auto act = *action == '\0'
                   ? std::future<absl::StatusOr<v1::ActResponse>>()
                   : Act(absl::StrCat("action { ", action, " }", lease));
    auto install = act.valid() ? decltype(Install(""))()
                               : Install("content: 'a' last: true" + lease);
    AwaitBlocked();
    Release(lease);
    Freeze(false);
    EXPECT_EQ(
        ReasonOf(act.valid() ? act.get().status() : install.get().status()),
        v1::REASON_LEASE_EXPIRED)
        << action;
    // A setting is put back in any case, to what it still is.
    EXPECT_THAT(Changes(), testing::Each("set ")) << action;
    Must(Find("selector { text: 'a' }").get());
  }
}

TEST_F(PartsTest, AFrozenPartEndsAtItsTimeout) {
  Freeze(true);
  auto list = Start<v1::ListAppsRequest, v1::ListAppsResponse>(kMinute);
  AwaitBlocked();
  EXPECT_THAT(Find("selector { text: 'a' }").get(), IsOk());
  EXPECT_THAT(AMinuteLater(std::move(list)), FailsWith(v1::REASON_TIMEOUT, ""));
  parts().WaitUntil([](PartsState& s) { return s.blocked == 0; });
}

TEST_F(PartsTest, TheFirstValueOfASettingIsPutBackUntilThatIsConfirmed) {
  parts().With([](PartsState& s) { s.settings[Setting::kDarkMode] = "auto"; });
  const std::string lease = Lease();
  Must(Act(kDarken + lease).get());
  Must(Act("action { set_dark_mode { on: false } }" + lease).get());
  Answer({Error(v1::REASON_DEVICE_OFFLINE, "unplugged"),
          NotConfirmed("setting", "ignored")});
  Release(lease);
  while (Changes().size() < 5) {
    clock_.Advance(1s);
    Must(Find("selector { text: 'a' }").get());
  }
  EXPECT_THAT(Changes(), ElementsAre("set on", "set off", "set auto",
                                     "set auto", "set auto"));
}

TEST_F(PartsTest, ASettingIsStillPutBackUnderTheNextLeaseUntilItsFirstInput) {
  const std::string first = Lease();
  Must(Act(kDarken + first).get());
  const absl::Status unplugged = Error(v1::REASON_DEVICE_OFFLINE, "unplugged");
  Answer({unplugged, unplugged});
  Release(first);
  Must(Find("selector { text: 'a' }").get());
  Lease();
  while (parts().With([](PartsState& s) {
    return s.settings[Setting::kDarkMode];
  }) == "on") {
    clock_.Advance(1s);
    Must(Find("selector { text: 'a' }").get());
  }
  EXPECT_THAT(
      Must(Start<v1::ListLeasesRequest, v1::ListLeasesResponse>("").get())
          .leases(),
      SizeIs(1));
}

TEST_F(PartsTest, WatchersShareOneFollowerWhichResumesWithNoLossOrRepeat) {
  const CallContextPtr callers[] = {NewCall(), NewCall()};
  const auto first =
      Stream<v1::WatchLogsRequest, v1::WatchLogsResponse>("", callers[0]);
  const auto second =
      Stream<v1::WatchLogsRequest, v1::WatchLogsResponse>("", callers[1]);
  for (const auto& feed : {first, second})
    EXPECT_TRUE(Must(Next(*feed)).synced());
  Log(5, "a");
  for (const auto& feed : {first, second}) EXPECT_EQ(NextMessage(*feed), "a");
  EXPECT_EQ(
      parts().With([](PartsState& s) { return ++s.log_cuts, s.followers; }), 1);
  Log(5, "b");
  for (const auto& feed : {first, second}) EXPECT_EQ(NextMessage(*feed), "b");
  for (const CallContextPtr& caller : callers)
    caller->Stop(Error(v1::REASON_CANCELLED, "gone"));
  parts().WaitUntil([](PartsState& s) { return s.followers == 0; });
}

TEST_F(PartsTest, OldLogLinesCountAmongAReadersUnreadBytes) {
  for (int i = 0; i < 1000; ++i) Log(i, std::string(1000, 'x'));
  const auto room =
      std::make_shared<Quota>(200'000, "bytes (--max_unsent_bytes)");
  const auto feed = Stream<v1::WatchLogsRequest, v1::WatchLogsResponse>(
      "no_follow: true", NewCall(),
      [room](size_t bytes) { return room->Take("reader", bytes); });
  EXPECT_THAT(Next(*feed),
              FailsWith(v1::REASON_OVERLOADED, "--max_unsent_bytes"));
}

TEST_F(PartsTest, DownloadsThatNobodyReadsHoldUpNoOtherCaller) {
  parts().With([](PartsState& s) {
    s.files["/sdcard/big"] = std::string(4 << 20, 'x');
  });
  const auto deaf = std::make_shared<Identity>(*Anyone());
  deaf->name = "deaf";
  std::vector<CallContextPtr> stalled;
  for (int i = 0; i < 8; ++i) {
    // One message shows that the download has begun, or was refused.
    Next(*Stream<v1::DownloadFileRequest, v1::DownloadFileResponse>(
             "path: '/sdcard/big'", stalled.emplace_back(NewCall(deaf))))
        .IgnoreError();
  }
  const auto feed = Stream<v1::DownloadFileRequest, v1::DownloadFileResponse>(
      "path: '/sdcard/big'", NewCall());
  size_t bytes = 0;
  for (auto piece = Next(*feed); piece.ok(); piece = Next(*feed))
    bytes += piece->content().size();
  EXPECT_EQ(bytes, 4 << 20);
}

TEST_F(PartsTest, ARecordingGoesOnInANewFileAtTheDevicesLimit) {
  Must(Record());
  EXPECT_THAT(Record(), FailsWith(v1::REASON_RECORDING_CONFLICT, "already"));
  parts().With([](PartsState& s) { s.videos_ended = 1; });
  parts().WaitUntil([](PartsState& s) { return s.videos_started == 2; });
  const v1::StopRecordingResponse film = Must(
      Start<v1::StopRecordingRequest, v1::StopRecordingResponse>("").get());
  ASSERT_THAT(film.artifacts(), SizeIs(2));
  EXPECT_EQ(film.artifacts(1).name(), "recording-2.mp4");
}

TEST_F(PartsTest, ARecordingEndsWithItsLease) {
  const std::string lease = Lease();
  Must(Record(lease));
  Release(lease);
  parts().With([](PartsState& s) { s.videos_ended = 1; });
  Must(Record(Lease()));
  EXPECT_THAT(Changes(), ElementsAre("record", "record"));
}

TEST_F(PartsTest, AFrozenPhoneThatIsRecordingDoesNotHoldUpShutdown) {
  Must(Record());
  Freeze(true);
  engine_.Shutdown();
  // Had it waited for the phone, the fake would have given up, and failed the
  // test.
  EXPECT_EQ(parts().With([](PartsState& s) { return s.blocked; }), 0);
}

}  // namespace

}  // namespace uiwire::service::test
