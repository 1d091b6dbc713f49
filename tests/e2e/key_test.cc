#include <sys/resource.h>

#include "service/storage/database.h"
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

TEST_F(ServiceTest, AfterACrashATaskSaysTheLastStepKnown) {
  std::string steps = "background: true steps { sleep {} } steps { sleep {} } ";
  absl::StrAppend(&steps, "steps { act { action { ", kPressTab,
                  " } } } steps { sleep {} } ");
  Sim("fault input-hang");
  const std::string running = Must(Batch(steps + kKey)).task_id();
  const std::string queued = Must(Batch(steps)).task_id();
  AwaitPhone([](PhoneState& state) { return !state.inputs.empty(); });
  Restart(SIGKILL);
  const v1::TaskInfo task = AwaitTask(running);
  EXPECT_EQ(task.step(), 3);
  EXPECT_FALSE(task.has_elapsed());
  EXPECT_THAT(task.summary(), HasSubstr("the last step known is 3 of 4"));
  EXPECT_THAT(AwaitTask(queued).summary(),
              HasSubstr("not known to have begun a step"));
  EXPECT_THAT(RunProgram({sim::SiblingProgram("uiwire"), "--address",
                          rig_.address(), "tasks", "show", running})
                  .out,
              HasSubstr("unknown"));
}

TEST_F(ServiceTest, OldKeyedRepliesLoseTheirBulkAndStillDoNotActAgain) {
  Restart(SIGTERM, {"--task_retention_bytes=200000"});
  Sim("screen feed");
  const auto batch = [&](int key) {
    return Must(Batch(
        absl::StrCat("steps { act { action { ", kPressTab,
                     " } } } steps { dump {} } idempotency_key: '", key, "'")));
  };
  for (int key = 0; key < 10; ++key)
    EXPECT_GT(batch(key).results(1).dump().xml().size(), 40'000);
  Restart(SIGKILL, {"--task_retention_bytes=200000", "--max_key_bytes=2000"});
  const v1::BatchResponse oldest = batch(0);
  EXPECT_TRUE(oldest.replayed());
  EXPECT_TRUE(oldest.results(1).truncated());
  EXPECT_THAT(oldest.results(1).summary(), HasSubstr("dumped 150 nodes"));
  EXPECT_GT(batch(9).results(1).dump().xml().size(), 40'000);
  EXPECT_THAT(Act(kPressTab, kKey),
              FailsWith(v1::REASON_OVERLOADED, "--max_key_bytes"));
  EXPECT_THAT(Inputs(), SizeIs(10));
  Database database =
      Must(Database::Open(rig_.state_dir() / "uiwire.db", true));
  EXPECT_LT(Must(database.Number("SELECT (SELECT sum(length(outcome)) FROM "
                                 "keys) + sum(length(outcome)) FROM replies")),
            210'000);
  EXPECT_EQ(Must(database.Number("SELECT bytes FROM key_bytes")),
            Must(database.Number(
                "SELECT sum(200 + length(key) + length(outcome)) FROM keys")));
}

TEST_F(ServiceTest, WithAFullDiskNoChangeToALeaseIsAcknowledged) {
  const std::string id =
      "lease_id: '" + Must(Acquire("")).leases(0).lease_id() + "'";
  const auto release = [&] {
    return rig_.Call(&Devices::ReleaseLease,
                     Proto<v1::ReleaseLeaseRequest>(id));
  };
  rlimit limit = {1, RLIM_INFINITY};
  ASSERT_EQ(prlimit(rig_.service_pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  EXPECT_THAT(
      rig_.Call(&Devices::RenewLease, Proto<v1::RenewLeaseRequest>(id)),
      FailsWith(v1::REASON_STORAGE_FAILED, "would not outlive a restart"));
  EXPECT_THAT(release(),
              FailsWith(v1::REASON_STORAGE_FAILED, "still in force"));
  EXPECT_THAT(Act(kPressTab), FailsWith(v1::REASON_DEVICE_LEASED, ""));
  limit.rlim_cur = RLIM_INFINITY;
  ASSERT_EQ(prlimit(rig_.service_pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  EXPECT_TRUE(Must(release()).released());
  Restart(SIGKILL);
  EXPECT_THAT(Act(kPressTab), IsOk());
}

TEST_F(ServiceTest, WithItsStateFolderDeletedItAcknowledgesNoKeyAndIsNotReady) {
  Restart(SIGTERM, {"--http_listen=127.0.0.1:0"});
  EXPECT_THAT(rig_.HttpGet("/readyz"), StartsWith("200"));
  std::filesystem::remove_all(rig_.state_dir());
  EXPECT_THAT(Act(kPressTab, kKey),
              FailsWith(v1::REASON_STORAGE_FAILED, "was deleted"));
  EXPECT_THAT(Acquire(""), FailsWith(v1::REASON_STORAGE_FAILED, "was deleted"));
  EXPECT_THAT(rig_.HttpGet("/readyz"),
              AllOf(StartsWith("503"), HasSubstr("was deleted")));
  EXPECT_THAT(Inputs(), IsEmpty());
}

TEST_F(ServiceTest, AStartOnAFullDiskDoesNotCallTheDatabaseDamaged) {
  Must(Act(kPressTab, kKey));
  rig_.StopService();
  // Through a pipe, since the limit is on every file.
  const Output start =
      RunProgram({"sh", "-c", R"((ulimit -f 0; exec "$@") 2>&1 | cat)", "sh",
                  sim::SiblingProgram("uiwired"), "--listen=" + rig_.address(),
                  "--adb_server=" + rig_.rack().endpoint().ToString(),
                  "--state_dir=" + rig_.state_dir().string()});
  EXPECT_THAT(start.out,
              AllOf(HasSubstr("free space"), Not(HasSubstr("damaged")),
                    Not(HasSubstr("Moving"))));
  rig_.StartService();
  EXPECT_TRUE(Must(Act(kPressTab, kKey)).replayed());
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
