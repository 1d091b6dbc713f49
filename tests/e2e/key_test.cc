#include <sys/resource.h>

#include "tests/e2e/fixture.h"

namespace uiwire::service::test {
namespace {

constexpr char kPressTab[] = "press { key: 'tab' }";
constexpr char kKey[] = "idempotency_key: 'k' ";

TEST_F(ServiceTest, AKeyReplaysItsOutcomeEvenAfterACrashAndWithNoPhone) {
  const v1::ActResponse first = Must(Act(kPressTab, kKey));
  EXPECT_FALSE(first.replayed());
  Restart(SIGKILL);
  phone_->Unplug();
  const v1::ActResponse again = Must(Act(kPressTab, kKey));
  EXPECT_TRUE(again.replayed());
  EXPECT_EQ(again.task_id(), first.task_id());
  EXPECT_THAT(Act("press { key: 'back' }", kKey),
              FailsWith(v1::REASON_IDEMPOTENCY_CONFLICT, "another request"));
  EXPECT_THAT(Inputs(), SizeIs(1));
}

TEST_F(ServiceTest, AFailureBeforeInputFreesTheKeyAndOneAfterIsKept) {
  const std::string check =
      "set_checked { target { text: 'Stuck' } checked: true }";
  const std::string rest = absl::StrCat(kKey, "timeout { seconds: 4 }");
  EXPECT_THAT(Act(check, rest), FailsWith(v1::REASON_ELEMENT_NOT_FOUND, ""));
  Sim("screen playground");
  EXPECT_FALSE(DetailOf(Act(check, rest)).replayed());
  const auto again = Act(check, rest);
  EXPECT_THAT(again, FailsWith(v1::REASON_NOT_CONFIRMED, "tapped once"));
  EXPECT_TRUE(DetailOf(again).replayed());
  EXPECT_THAT(Inputs(), SizeIs(1));
}

TEST_F(ServiceTest,
       ACrashInMidBatchIsOutcomeUnknownAndAQueuedOneIsInterrupted) {
  const std::string steps =
      absl::StrCat("background: true steps { act { action { ", kPressTab,
                   " } } } steps { sleep { seconds: 100 } } ");
  const std::string running = Must(Batch(steps + kKey)).task_id();
  const std::string queued =
      Must(Batch(steps + "idempotency_key: 'later'")).task_id();
  EXPECT_EQ(Must(Batch(steps + kKey)).task_id(), running);
  AwaitPhone([](PhoneState& state) { return !state.inputs.empty(); });
  Restart(SIGKILL);
  EXPECT_THAT(Batch(steps + kKey),
              FailsWith(v1::REASON_OUTCOME_UNKNOWN, "stopped"));
  EXPECT_EQ(AwaitTask(running).error().reason(), v1::REASON_OUTCOME_UNKNOWN);
  EXPECT_EQ(AwaitTask(queued).error().reason(), v1::REASON_INTERRUPTED);
  EXPECT_THAT(Inputs(), SizeIs(1));
}

TEST_F(ServiceTest, ALeaseOutlivesACrashAndItsKeyGivesItsIdBack) {
  const std::string id = Must(Acquire(kKey)).leases(0).lease_id();
  Restart(SIGKILL);
  EXPECT_THAT(Act(kPressTab), FailsWith(v1::REASON_DEVICE_LEASED, "is leased"));
  EXPECT_EQ(Must(Acquire(kKey)).leases(0).lease_id(), id);
  EXPECT_THAT(Act(kPressTab, "lease_id: '" + id + "'"), IsOk());
  EXPECT_THAT(Must(rig_.Call(&Devices::ListLeases, v1::ListLeasesRequest()))
                  .DebugString(),
              AllOf(HasSubstr(phone_->serial()), Not(HasSubstr(id))));
}

TEST_F(ServiceTest, KeysCanBeRequiredOfWhateverActs) {
  Restart(SIGTERM, {"--require_idempotency_key"});
  EXPECT_THAT(Act(kPressTab), FailsWith(v1::REASON_INVALID_ARGUMENT,
                                        "idempotency_key: is required"));
  EXPECT_THAT(Acquire(""), FailsWith(v1::REASON_INVALID_ARGUMENT,
                                     "idempotency_key: is required"));
  EXPECT_THAT(Batch("steps { dump {} }"), IsOk());
  EXPECT_EQ(RunProgram({sim::SiblingProgram("uiwire"), "--address",
                        rig_.address(), "press", "tab"})
                .exit_code,
            0);
}

TEST_F(ServiceTest, WithAFullDiskAKeyedActionIsNotSent) {
  // No file of the service may grow.
  rlimit limit = {1, RLIM_INFINITY};
  ASSERT_EQ(prlimit(rig_.service_pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  EXPECT_THAT(Act(kPressTab, kKey),
              FailsWith(v1::REASON_STORAGE_FAILED, "nothing was sent"));
  EXPECT_THAT(Acquire(""),
              FailsWith(v1::REASON_STORAGE_FAILED, "cannot write"));
  EXPECT_THAT(Wait("until { selector { text: 'Sign in' } }"), IsOk());
  EXPECT_THAT(Inputs(), IsEmpty());

  limit.rlim_cur = RLIM_INFINITY;
  ASSERT_EQ(prlimit(rig_.service_pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  EXPECT_FALSE(Must(Act(kPressTab, kKey)).replayed());
}

}  // namespace
}  // namespace uiwire::service::test
