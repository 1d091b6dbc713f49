// Flows on several phones, under faults, and their reports.

#include <pugixml.hpp>

#include "tests/e2e/flow_fixture.h"

namespace uiwire::service::test {
namespace {

class FlowSuiteTest : public FlowFixture {
 protected:
  // Evaluates XPath on a report.
  std::string Query(const std::string& file, const char* xpath) {
    pugi::xml_document report;
    EXPECT_TRUE(report.load_string(Read(file).c_str())) << Read(file);
    return pugi::xpath_query(xpath).evaluate_string(report);
  }
  int LeaseCount() {
    return Must(rig_.Call(&Devices::ListLeases, v1::ListLeasesRequest()))
        .leases_size();
  }
  void AwaitRunningWait() {
    PollUntil([&] {
      const auto running = Must(
          rig_.Call(&Tasks::ListTasks,
                    Proto<v1::ListTasksRequest>("state: TASK_STATE_RUNNING")));
      return std::ranges::count(running.tasks(), v1::TASK_KIND_WAIT,
                                &v1::TaskInfo::kind) > 0 &&
             absl::StrContains(running.tasks(0).description(), "Welcome");
    });
  }

  static constexpr char kAwaitWelcome[] =
      "- extendedWaitUntil: {visible: Welcome, timeout: 200_000}\n";
};

TEST_F(FlowSuiteTest, FlowsAreDealtOutAsPhonesComeFree) {
  sim::Phone& other = rig_.AddPhone(kFlowPhone);
  sim::WriteApk({.version_code = 7}, PathOf("app.apk"), 0);
  Write("flows/a.yaml", absl::StrCat(kFlowHeader, kAwaitWelcome));
  for (const std::string name : {"b", "c", "d"})
    Write("flows/" + name + ".yaml",
          absl::StrCat(kFlowHeader, "- pressKey: Tab"));
  auto run = std::async(std::launch::async, [&] {
    return Flow({"run", "flows", "--devices", "2", "--app", "app.apk",
                 "--format", "JUNIT"});
  });
  // One phone does all three while the other is held up.
  const auto tabs = [](sim::Phone& phone) {
    return phone.With([](PhoneState& state) {
      return std::ranges::count(state.inputs, "keyevent 61");
    });
  };
  PollUntil([&] { return tabs(*phone_) == 3 || tabs(other) == 3; });
  EXPECT_EQ(LeaseCount(), 2);
  for (sim::Phone* phone : {phone_, &other}) {
    EXPECT_EQ(phone->With([](PhoneState& state) {
      return state.android.packages.Find("com.example.demo")->apk.version_code;
    }),
              7);
    phone->With(
        [](PhoneState& state) { state.android.OpenUrl("demo://home"); });
  }
  EXPECT_EQ(run.get().exit_code, 0);
  EXPECT_EQ(
      Query("report.xml",
            "concat(count(//testsuite), count(//testcase[@status='SUCCESS']))"),
      "24");
  EXPECT_EQ(LeaseCount(), 0);
}

TEST_F(FlowSuiteTest, AnOrderThatFailsIsAbandonedAndTheRestRun) {
  Write("flows/config.yaml",
        "executionOrder: {continueOnFailure: false, flowsOrder: [c, b, a]}");
  for (const auto& [name, command] : {std::pair("a", "back"),
                                      {"b", "assertTrue: false"},
                                      {"c", "pressKey: Tab"},
                                      {"d", "pressKey: Enter"}})
    Write(absl::StrCat("flows/", name, ".yaml"),
          absl::StrCat(kFlowHeader, "- ", command));
  const Output run = Flow({"run", "flows"});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_THAT(run.out, HasSubstr("2 passed, 1 failed, 1 not finished"));
  EXPECT_THAT(Inputs(), ElementsAre("keyevent 61", "keyevent 66"));
}

TEST_F(FlowSuiteTest, TheLeaseInTheEnvironmentIsUsedAndKept) {
  const std::string lease = Must(Acquire("")).leases(0).lease_id();
  EXPECT_EQ(RunSteps("- back").exit_code, 5);
  MustPass("- pressKey: Tab", {"--lease", lease});
  EXPECT_EQ(LeaseCount(), 1);
}

TEST_F(FlowSuiteTest, AShortLeaseFromTheCallerIsRenewedInTime) {
  const std::string lease =
      Must(Acquire("ttl { seconds: 6 }")).leases(0).lease_id();
  MustPass(
      "- extendedWaitUntil: {visible: Nowhere, timeout: 8000, optional: "
      "true}\n- pressKey: Tab",
      {"--lease", lease});
}

TEST_F(FlowSuiteTest, AKilledServiceCostsAWaitNothingAndRepeatsNoInput) {
  auto run = std::async(std::launch::async, [&] {
    return RunSteps(
        absl::StrCat("- pressKey: Tab\n", kAwaitWelcome, "- pressKey: Enter"));
  });
  AwaitRunningWait();
  Restart(SIGKILL, FlowServiceFlags());
  Sim("screen home");
  const Output output = run.get();
  EXPECT_EQ(output.exit_code, 0) << output.out;
  EXPECT_THAT(Inputs(), ElementsAre("keyevent 61", "keyevent 66"));
}

TEST_F(FlowSuiteTest, InputThatWasUnderWayAtARestartIsNotSentAgain) {
  Write("flows/a.yaml",
        absl::StrCat(kFlowHeader, "- retry: {commands: [{pressKey: Tab}]}"));
  Write("flows/b.yaml", absl::StrCat(kFlowHeader, "- pressKey: Enter"));
  Sim("fault input-hang");
  auto run = std::async(std::launch::async, [&] {
    return Flow({"run", "flows"});
  });
  AwaitPhone([](PhoneState& state) { return !state.inputs.empty(); });
  rig_.StopService(SIGKILL);
  Sim("clear");
  rig_.StartService(FlowServiceFlags());
  EXPECT_THAT(run.get().out,
              AllOf(HasSubstr("Failed: a: "), HasSubstr("1 passed, 1 failed")));
  EXPECT_THAT(Inputs(), ElementsAre("keyevent 61", "keyevent 66"));
}

TEST_F(FlowSuiteTest, CtrlCReleasesThePhonesAndWritesTheReport) {
  Write("flows/a.yaml", absl::StrCat(kFlowHeader, "- pressKey: Tab"));
  for (const std::string name : {"b", "c"})
    Write("flows/" + name + ".yaml", absl::StrCat(kFlowHeader, kAwaitWelcome));
  sim::Process run({.argv = FlowArgv({"run", "flows", "--format", "junit",
                                      "--output", "out/r.xml"})});
  AwaitRunningWait();
  run.Signal(SIGINT);
  EXPECT_EQ(run.Wait(), 130);
  EXPECT_EQ(LeaseCount(), 0);
  EXPECT_EQ(
      Query("out/r.xml",
            "concat(//testcase[@status='SUCCESS']/@name, count(//skipped))"),
      "a2");
}

TEST_F(FlowSuiteTest, ReportsHaveTheEvidenceAsTextAndNoPassword) {
  Write("f.yaml", R"(appId: com.example.demo
name: Pay <b> & "go"
tags: [smoke, pay]
properties: {junitId: T-1, owner: till}
onFlowComplete: [{openLink: "demo://home"}]
---
- startRecording: film
- evalScript: ${console.log(PIN)}
- tapOn: Password
- inputText: ${PIN}
- tapOn: Email
- inputText: "<script>alert(1)</script>]]>${PIN}"
- extendedWaitUntil: {visible: "${PIN}", timeout: 1500}
)");
  const Output run =
      Flow({"run", "f.yaml", "-e", "PIN=s3cr&t-pin", "--format", "junit,html"});
  EXPECT_EQ(run.exit_code, 1);
  for (const std::string& output :
       {run.out, run.err, Read("report.xml"), Read("report.html"),
        Read("flow-output/failure-1-f/tree.txt")})
    EXPECT_THAT(output, Not(HasSubstr("s3cr")));
  EXPECT_EQ(Query("report.xml",
                  "concat(//testcase/@id, '|', //testcase/@name, '|', "
                  "//property[@name='tags']/@value)"),
            "T-1|Pay <b> & \"go\"|smoke, pay");
  EXPECT_THAT(Query("report.xml", "string(//failure)"),
              HasSubstr("f.yaml:13:3: extendedWaitUntil"));
  EXPECT_EQ(
      Query(
          "report.html",
          "concat(count(//script), count(//img), count(//video), count(//tr))"),
      "0118");
  // The tree is from before the hook.
  EXPECT_THAT(
      Query("report.html", "string(//details[contains(summary, 'tree')]/pre)"),
      HasSubstr("<script>alert(1)</script>]]>••••"));
  EXPECT_THAT(Read("flow-output/film.mp4"), HasSubstr("ftyp"));
}

}  // namespace
}  // namespace uiwire::service::test
