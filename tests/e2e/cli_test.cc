#include <future>

#include "tests/e2e/fixture.h"

namespace uiwire::service::test {
namespace {

using CliTest = ServiceTest;

TEST_F(CliTest, EachKindOfFailureHasItsExitCode) {
  Sim("screen playground");
  const std::tuple<std::vector<std::string>, int, const char*> cases[] = {
      {{"find", "text=Nowhere"}, 1, "no match"},
      {{"wait", "text=Nowhere", "--timeout", "2"}, 1, "TIMEOUT"},
      {{"-s", "x", "tpa", "text=a"}, 2, "not a command; did you mean `tap`?"},
      {{"--serial=x", "tpa"}, 2, "not a command; did you mean `tap`?"},
      {{"find"}, 2, "at least one criterion"},
      {{"wait", "text=a", "--for", "shiny"}, 2, "not one of present, absent"},
      {{"wait", "text=a", "--timeout", "soon"}, 2, "not a duration"},
      {{"batch", "no-such-file.json"}, 2, "cannot read no-such-file.json"},
      {{"dump", "--address", "unix:/nonexistent"},
       3,
       "Start one with `uiwired`"},
      {{"dump", "-s", "other"}, 4, "DEVICE_NOT_FOUND"},
      {{"type", "text=Slide", "a"}, 5, "not a text field"},
      {{"check", "text=Stuck"}, 6, "NOT_CONFIRMED"}};
  for (const auto& [arguments, exit_code, words] : cases) {
    const Output run = Cli(arguments);
    EXPECT_EQ(run.exit_code, exit_code) << run.err;
    EXPECT_THAT(run.err, HasSubstr(words));
  }
  Sim("fault cut-off");
  EXPECT_EQ(Cli({"find", "text=Slide"}).exit_code, 4);
  Sim("fault hang");
  EXPECT_EQ(Cli({"map", "--timeout", "0.2"}).exit_code, 4);
}

// A second copy of one of these would have state of its own.
TEST(CliLinkTest, GrpcProtobufAndAbseilAreAllLinkedInOrAllShared) {
  const std::string loaded = RunProgram({sim::SiblingProgram("uiwire")}, "",
                                        {"LD_TRACE_LOADED_OBJECTS=1"})
                                 .out;
  ASSERT_THAT(loaded, HasSubstr("libc.so"));
  for (const char* library : {"libprotobuf", "libabsl", "libstdc++"})
    EXPECT_EQ(absl::StrContains(loaded, library),
              absl::StrContains(loaded, "libgrpc"))
        << loaded;
}

TEST_F(CliTest, TheDeviceComesFromTheFlagOrTheEnvironment) {
  sim::Phone& other = rig_.AddPhone();
  other.Control({"screen", "home"});
  EXPECT_EQ(Cli({"find", "text=Welcome"}).exit_code, 2);
  EXPECT_EQ(Cli({"find", "text=Welcome"}, "", other.serial()).exit_code, 0);
  EXPECT_EQ(
      Cli({"-s", phone_->serial(), "find", "text=Welcome"}, "", other.serial())
          .exit_code,
      1);
}

TEST_F(CliTest, ARecordingWithItsPasswordPlaceholderIsRefused) {
  const Output run =
      Cli({"batch"}, R"([{"act": {"action": {"press": {"key": "tab"}}}},
    {"act": {"action": {"fill": {"target": {"role": "password"}, "text": "<password>"}}}}])");
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.err,
              HasSubstr("step 2 still has the recording's <password>"));
  EXPECT_THAT(Inputs(), IsEmpty());
}

TEST_F(CliTest, TasksAreFoundByReasonAndText) {
  Cli({"press", "tab", "--label", "job=Nightly-7"});
  Cli({"open", "com.example.absent"});
  const auto list = [&](const std::string& option) {
    return Cli({"tasks", "list", option}).out;
  };
  for (const char* option : {"--text=JOB=night", "--text=pressed"})
    EXPECT_THAT(list(option),
                AllOf(HasSubstr("tab"), Not(HasSubstr("absent"))));
  EXPECT_THAT(list("--reason=APP_NOT_FOUND"),
              AllOf(HasSubstr("absent"), Not(HasSubstr("tab"))));
}

TEST_F(CliTest, TheDoctorNamesEachFix) {
  const Output fallen_back = Cli({"doctor"});
  EXPECT_EQ(fallen_back.exit_code, 0);
  EXPECT_THAT(fallen_back.out,
              AllOf(Not(HasSubstr("APKs")),
                    HasSubstr("uiautomator read 7 nodes, because the agent"),
                    HasSubstr("fix: Mend that")));
  Restart(SIGTERM, {"--driver=uiautomator2"});
  EXPECT_THAT(Cli({"doctor"}).out, AllOf(HasSubstr("warn  APKs"),
                                         HasSubstr("fix: Run `./dev setup`")));
  Sim("link offline");
  rig_.AwaitState(*phone_, v1::DEVICE_STATE_OFFLINE);
  const Output offline = Cli({"doctor"});
  EXPECT_EQ(offline.exit_code, 4);
  EXPECT_THAT(offline.out, HasSubstr("adb reconnect"));
  rig_.StopService();
  EXPECT_THAT(Cli({"doctor"}).out, HasSubstr("fix: Start one with `uiwired`"));
}

TEST_F(CliTest, LeaseRunRenewsWhileItsCommandRunsAndThenReleases) {
  // The pause is over two lifetimes of the lease.
  constexpr char kScript[] = R"(
    $0 batch <<<'[{"sleep": "4.5s"}, {"act": {"action": {"press": {"key": "tab"}}}}]'
    UIWIRE_LEASE_ID= $0 press back
    exit 42)";
  const Output run =
      Cli({"lease", "run", "--ttl", "2s", "--owner", "ci", "--", "bash", "-c",
           kScript, sim::SiblingProgram("uiwire")});
  EXPECT_EQ(run.exit_code, 42);
  EXPECT_THAT(run.err, HasSubstr("is leased to \"ci\""));
  EXPECT_THAT(Inputs(), ElementsAre("keyevent 61"));
  EXPECT_EQ(Cli({"press", "back"}).exit_code, 0);
}

TEST_F(CliTest, InterruptingABatchCancelsItAndTheMonitorShowsThat) {
  const std::string log = rig_.rack().folder() / "monitor";
  const std::string cli =
      absl::StrCat("exec ", sim::SiblingProgram("uiwire").string(),
                   " --address ", rig_.address());
  const sim::Process batch(
      {.argv = {"bash", "-c", cli + R"( batch <<<'[{"sleep": "100s"}]')"}});
  const sim::Process monitor(
      {.argv = {"bash", "-c", absl::StrCat(cli, " monitor >", log)}});
  PollUntil([&] {
    return absl::StrContains(sim::ReadWholeFile(log), "batch  running");
  });
  batch.Signal(SIGINT);
  PollUntil([&] {
    return absl::StrContains(sim::ReadWholeFile(log), "batch  cancelled");
  });
  EXPECT_THAT(Cli({"tasks"}).out, HasSubstr("the task was cancelled"));
}

TEST_F(CliTest, TheMonitorOutlastsARestart) {
  const std::string log = rig_.rack().folder() / "monitor";
  const sim::Process monitor(
      {.argv = {"bash", "-c",
                absl::StrCat("exec ", sim::SiblingProgram("uiwire").string(),
                             " --address ", rig_.address(), " monitor >", log,
                             " 2>&1")}});
  for (const auto& [key, signal] :
       {std::pair("tab", SIGKILL), {"enter", SIGTERM}, {"back", SIGTERM}}) {
    PollUntil([&, key = key] {
      Cli({"press", key});
      return absl::StrContains(sim::ReadWholeFile(log),
                               absl::StrCat("pressed ", key));
    });
    Restart(signal);
  }
  EXPECT_THAT(sim::ReadWholeFile(log), HasSubstr("The service is back"));
}

TEST_F(CliTest, AnActionWhoseConnectionBreaksGivesItsKey) {
  Sim("fault input-hang");
  auto run = std::async(std::launch::async, [&] {
    return Cli({"press", "tab"});
  });
  AwaitPhone([](PhoneState& state) { return !state.inputs.empty(); });
  rig_.StopService(SIGKILL);
  const Output broken = run.get();
  EXPECT_EQ(broken.exit_code, 6);
  EXPECT_EQ(Cli({"press", "tab"}).exit_code, 3);
  Sim("clear");
  rig_.StartService();
  const size_t at = broken.err.find("--key ");
  ASSERT_NE(at, std::string::npos) << broken.err;
  EXPECT_THAT(
      Cli({"press", "tab", "--key",
           broken.err.substr(at + 6, broken.err.find('`', at) - at - 6)})
          .err,
      HasSubstr("OUTCOME_UNKNOWN"));
  EXPECT_THAT(Inputs(), SizeIs(1));
}

TEST_F(CliTest, ABatchShowsItsWaitAndSavesPicturesThoughItFails) {
  const std::filesystem::path folder = rig_.rack().folder();
  const Output run = Cli(
      {"batch", "--images", folder},
      R"([{"screenshot": {}}, {"wait_for": {"until": [{"selector": {"text": "Nowhere"}}], "timeout": "4s"}}])");
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_THAT(run.err, testing::ContainsRegex("poll [0-9]+  step 2: no match"));
  EXPECT_THAT(sim::ReadWholeFile(folder / "step-1.png"), StartsWith("\x89PNG"));
}

TEST_F(CliTest, TheListOfTasksHasTimesAndExitCodes) {
  Restart(SIGTERM, {"--allow_shell"});
  Cli({"exec", "exit 3"});
  EXPECT_THAT(
      Cli({"tasks", "list", "--since", "1d"}).out,
      testing::ContainsRegex(R"(succeeded\(exit=3\)  2[0-9-]+T[0-9:]+ )"));
  EXPECT_THAT(Cli({"tasks", "list", "--since", "2199-01-01"}).out,
              Not(HasSubstr("succeeded")));
  EXPECT_EQ(Cli({"tasks", "list", "--since", "lately"}).exit_code, 2);
}

TEST_F(CliTest, JsonCoversRepliesAndErrors) {
  EXPECT_THAT(Cli({"find", "--json", "--clickable", "--enabled=false"}).out,
              HasSubstr(R"("match_count":1)"));
  EXPECT_THAT(Cli({"--json", "dump", "-s", "x"}).out,
              HasSubstr(R"("reason":"REASON_DEVICE_NOT_FOUND")"));
}

TEST_F(CliTest, ADumpCanBeSearchedLaterAndCannotControlTheTerminal) {
  EXPECT_THAT(
      Cli({"find", "--file", "-", "testid=submit"}, Cli({"dump"}).out).out,
      HasSubstr("Sign in"));
  EXPECT_EQ(Cli({"find", "-f", "-", "text=a"},
                "<hierarchy><node text='a&#155;2J&#10;'/></hierarchy>")
                .out,
            " \"a\\xc2\\x9b2J\\n\" hidden\n");
}

TEST_F(CliTest, AMistakeInABatchFileNamesItsStepAndField) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"steps": [{"dump": {}}, {"find": {"selector": {"txet": "a"}}}]})",
       "step 2: find.selector.txet: unknown field"},
      {R"([{"sleep": 5}])", "step 1: sleep: 5 is not a duration"},
      {R"([{"waitFor": {"until": [{"condition": "GONE"}]}}])",
       "step 1: waitFor.until[0].condition"},
      {R"([{"dump": {}, "dump": {}}])", "given twice"},
      {"{\n\"steps\": [,]}", "line 2"},
      {R"([{"dump": {}}, {"find": {}}])", "step 2: steps[1].find.selector"}};
  for (const auto& [file, words] : cases) {
    const Output run = Cli({"batch"}, file);
    EXPECT_EQ(run.exit_code, 2) << file;
    EXPECT_THAT(run.err, HasSubstr(words));
  }
}

TEST_F(CliTest, AFailedBatchStillPrintsTheStepsThatRan) {
  const Output run =
      Cli({"batch"},
          "\xEF\xBB\xBF"
          R"([{"dump": {}}, {"find": {"selector": {"locator": "@e9"}}}])");
  EXPECT_EQ(run.out, " 1. dumped 7 nodes\n");
  EXPECT_THAT(run.err, HasSubstr("step 2"));
}

}  // namespace
}  // namespace uiwire::service::test
