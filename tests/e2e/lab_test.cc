// What a holder finds on its phone, and what it leaves.

#include "tests/e2e/flow_fixture.h"
#include "tests/support/credentials.h"

namespace uiwire::service::test {
namespace {

class LabTest : public FlowFixture {
 protected:
  void SetUp() override {
    Begin(kFlowPhone, {"--allow_shell", "--file_roots=/sdcard"});
  }

  std::string Take(const std::string& request = "") {
    return Must(Acquire(request)).leases(0).lease_id();
  }
  static std::string Under(const std::string& id) {
    return " lease_id: '" + id + "' ";
  }
  v1::DeviceInfo Info() {
    return Must(rig_.Call(&Devices::GetDevice,
                          Proto<v1::GetDeviceRequest>("serial: '" +
                                                      phone_->serial() + "'")))
        .device();
  }
  v1::ListLeasesResponse Leases() {
    return Must(rig_.Call(&Devices::ListLeases, v1::ListLeasesRequest()));
  }
  bool IsDark() {
    return phone_->With(
        [](PhoneState& state) { return state.android.night_mode == "yes"; });
  }
};

TEST_F(LabTest, AHolderGetsItsPhoneAwakeAndUnlocked) {
  Must(Act("set_display { awake: false }"));
  Sim("lock");
  Take();
  EXPECT_EQ(Only("text=Sign in").text(), "Sign in");
}

TEST_F(LabTest, APhoneWithAPinIsPassedOverAndComesBackByItself) {
  Sim("lock pin");
  EXPECT_THAT(Acquire(""), FailsWith(v1::REASON_DEVICE_NOT_FOUND,
                                     "is faulty: the phone is locked"));
  const sim::Phone& other = rig_.AddPhone(kFlowPhone);
  EXPECT_EQ(Must(Acquire("")).leases(0).serial(), other.serial());
  Release(Take("filter { serials: '" + phone_->serial() + "' }"));
  Sim("unlock");
  EXPECT_EQ(Must(Acquire("wait { seconds: 60 }")).leases(0).serial(),
            phone_->serial());
  EXPECT_THAT(Info().faults(), IsEmpty());
}

TEST_F(LabTest, APhoneThatHangsDoesNotHoldUpARequestThatCanDoWithout) {
  const sim::Phone& other = rig_.AddPhone(kFlowPhone);
  Sim("fault hang");
  const v1::AcquireLeaseResponse taken = Must(Acquire("count: 2 min_count: 1"));
  ASSERT_THAT(taken.leases(), SizeIs(1));
  EXPECT_EQ(taken.leases(0).serial(), other.serial());
  EXPECT_EQ(Info().use(), v1::DEVICE_USE_PREPARING);
}

TEST_F(LabTest, ARunWhoseLeaseIsEndedTakesThePhoneAgain) {
  Write("flows/a.yaml", absl::StrCat(kFlowHeader, "- assertVisible: Welcome"));
  for (const std::string name : {"b", "c"})
    Write("flows/" + name + ".yaml",
          absl::StrCat(kFlowHeader, "- pressKey: Tab"));
  auto run = std::async(std::launch::async, [&] {
    return Flow({"run", "flows", "--devices", "2"});
  });
  PollUntil([&] { return !Leases().waiters().empty(); });
  Cli({"lease", "end"}, "", phone_->serial());
  Sim("screen home");
  run.wait();
  EXPECT_THAT(Inputs(), SizeIs(2));
}

TEST_F(LabTest, AStrangersCommandEndsBeforeTheLeaseBegins) {
  const Output begun =
      Cli({"exec", "--background", "input keyevent 61; sleep 600"});
  AwaitPhone([](PhoneState& state) { return !state.inputs.empty(); });
  Take();
  EXPECT_EQ(Must(GetTask(begun.out.substr(0, begun.out.find('\n'))))
                .task()
                .error()
                .reason(),
            v1::REASON_DEVICE_LEASED);
}

TEST_F(LabTest, HardwareIsPutBack) {
  const std::string lease = Take();
  const auto hardware = [&] {
    return Cli({"state", "audio", "display", "flashlight"}).out;
  };
  const std::string before = hardware();
  ASSERT_THAT(before, Not(IsEmpty()));
  for (const char* change :
       {"set_volume { level: 1 }", "set_volume { level: 2 }",
        "set_flashlight { on: true }", "set_display { awake: false }"})
    Must(Act(change, Under(lease)));
  EXPECT_NE(hardware(), before);
  Release(lease);
  PollUntil([&] { return Info().use() == v1::DEVICE_USE_FREE; });
  EXPECT_EQ(hardware(), before);
}

TEST_F(LabTest, APhoneIsHeldBackUntilItsCleaningHasWorked) {
  for (const std::string fault : {"booting", "setting-ignored"}) {
    const std::string lease = Take();
    Must(Act("set_dark_mode { on: true }", Under(lease)));
    Sim("fault " + fault);
    Release(lease);
    EXPECT_THAT(Acquire("filter { serials: '" + phone_->serial() + "' }"),
                FailsWith(v1::REASON_DEVICE_NOT_FOUND, "could not undo"));
    Sim("clear");
    Release(Take("wait { seconds: 60 }"));
    EXPECT_FALSE(IsDark());
  }
}

TEST_F(LabTest, TheOperatorsCommandRunsBetweenLeases) {
  Write("templates.json",
        R"({"templates": [{"id": "tidy", "command": "input keyevent 61"}]})");
  Restart(SIGTERM, {"--command_templates=" + PathOf("templates.json").string(),
                    "--between_leases=tidy"});
  Release(Take());
  Take();
  EXPECT_THAT(Inputs(), ElementsAre("keyevent 61"));
}

TEST_F(LabTest, AnInstallThatCouldNotBeUndoneIsRefusedAndLeavesItsKeyFree) {
  const std::string tokens = PathOf("tokens");
  const std::string token = MakeToken(tokens, {"a", "--class", "execute"});
  Restart(SIGTERM, {"--tokens=" + tokens});
  rig_.ConnectAs({.token = token});
  sim::WriteApk({.package = "com.example.other"}, PathOf("other.apk"), 1 << 20);
  const std::string lease = Take();
  const auto install = [&] {
    return RunProgram(
        {sim::SiblingProgram("uiwire"), "--lease", lease, "--key", "k",
         "install", PathOf("other.apk")},
        "", {"UIWIRE_ADDRESS=" + rig_.address(), "UIWIRE_TOKEN=" + token});
  };
  Sim("fault package-dump-timeout");
  EXPECT_THAT(install().err, HasSubstr("nothing was installed"));
  EXPECT_THAT(Inputs(), IsEmpty());
  Sim("clear");
  EXPECT_THAT(install().out, HasSubstr("installed com.example.other"));
}

TEST_F(LabTest, ATeamKeepsItsAppAndFilesUntilAnotherTakesThePhone) {
  const std::string tokens = PathOf("tokens");
  const std::string a = MakeToken(tokens, {"a", "--class", "execute"});
  const std::string b = MakeToken(tokens, {"b", "--class", "execute"});
  rig_.AdbShell(*phone_, "echo old > /sdcard/old.txt");
  Restart(SIGTERM, {"--tokens=" + tokens, "--file_roots=/sdcard"});
  sim::WriteApk({.package = "com.example.other"}, PathOf("other.apk"));
  sim::WriteApk({.version_code = 7}, PathOf("demo.apk"));
  const auto as = [&](const std::string& token, const std::string& commands) {
    return RunProgram(
        {sim::SiblingProgram("uiwire"), "lease", "run", "--", "sh", "-ec",
         commands},
        "",
        {"UIWIRE_ADDRESS=" + rig_.address(), "UIWIRE_TOKEN=" + token,
         "PATH=" + sim::SiblingProgram("uiwire").parent_path().string() +
             ":/usr/bin:/bin"});
  };
  const std::string look = "uiwire apps; uiwire files list /sdcard";
  const Output first = as(
      a, absl::StrCat("cd ", folder_.path().string(),
                      "; uiwire install other.apk; uiwire install demo.apk; ",
                      "uiwire files push tokens /sdcard/new.txt; uiwire files "
                      "push tokens /sdcard/old.txt"));
  ASSERT_EQ(first.exit_code, 0) << first.err;
  EXPECT_THAT(as(a, look).out,
              AllOf(HasSubstr("example.other"), HasSubstr("new.txt")));
  EXPECT_THAT(
      as(b, look).out,
      AllOf(HasSubstr("example.demo"), HasSubstr("old.txt"),
            Not(HasSubstr("example.other")), Not(HasSubstr("new.txt"))));

  rig_.ConnectAs({.token = a});
  Take("owner: 'b'");
  const auto end =
      Proto<v1::EndLeaseRequest>("serial: '" + phone_->serial() + "'");
  rig_.ConnectAs({.token = b});
  EXPECT_THAT(rig_.Call(&Devices::EndLease, end),
              FailsWith(v1::REASON_FORBIDDEN, "admin"));
  rig_.ConnectAs({.token = a});
  EXPECT_EQ(Must(rig_.Call(&Devices::EndLease, end)).ended().caller(), "a");
  Take("ttl { seconds: 1 }");
  PollUntil([&] {
    return absl::StrContains(
        rig_.ServiceLog(),
        "audit lease caller=a device=" + phone_->serial() + " outcome=expired");
  });
}

TEST_F(LabTest, LabelsChooseAPhoneAndOutliveARestart) {
  const sim::Phone& other = rig_.AddPhone(kFlowPhone);
  EXPECT_THAT(Cli({"label", "sim=yes", "rack=2"}, "", other.serial()).out,
              HasSubstr("rack=2 sim=yes"));
  EXPECT_THAT(Cli({"label", "--remove", "rack"}, "", other.serial()).out,
              Not(HasSubstr("rack")));
  Restart(SIGKILL);
  EXPECT_THAT(
      Cli({"lease", "acquire", "--device-label", "sim=yes", "--owner", "me"})
          .out,
      HasSubstr(other.serial()));
  Take("owner: 'another'");
  Cli({"lease", "end", "--mine", "--owner", "me"});
  EXPECT_THAT(Leases().leases(),
              ElementsAre(testing::Property(&v1::Lease::owner, "another")));
}

TEST_F(LabTest, NothingThatLeaseRunStartedOutlivesIt) {
  sim::Process run(
      {.argv = {sim::SiblingProgram("uiwire"), "--address", rig_.address(),
                "lease", "run", "--", "sh", "-c",
                "setsid sh -c 'echo $$ > pid; exec sleep 600' & wait"},
       .directory = folder_.path()});
  PollUntil([&] { return Read("pid").ends_with("\n"); });
  run.Signal(SIGKILL);
  PollUntil([&] { return kill(std::stoi(Read("pid")), 0) != 0; });
}

TEST_F(LabTest, APhoneThatRefusesInputCostsNoFlow) {
  Sim("fault input-denied");
  for (int i = 0; i < 6; ++i)
    Write(absl::StrCat("flows/", i, ".yaml"),
          absl::StrCat(kFlowHeader, "- pressKey: Tab"));
  const std::string busy =
      Take("filter { serials: '" + rig_.AddPhone(kFlowPhone).serial() + "' }");
  auto run = std::async(std::launch::async, [&] {
    return Flow({"run", "flows", "--wait", "1m"});
  });
  PollUntil([&] { return !Leases().waiters().empty(); });
  Release(busy);
  const Output result = run.get();
  EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
  EXPECT_THAT(Leases().leases(), IsEmpty());
}

TEST_F(LabTest, ARunGivesWayToAnUrgentJobAndThenGoesOn) {
  Write("flows/a.yaml", absl::StrCat(kFlowHeader, "- assertVisible: Welcome"));
  Write("flows/b.yaml", absl::StrCat(kFlowHeader, "- pressKey: Tab"));
  auto run = std::async(std::launch::async, [&] {
    return Flow({"run", "flows"});
  });
  PollUntil([&] { return Info().use() == v1::DEVICE_USE_HELD; });
  auto urgent = std::async(std::launch::async, [&] {
    return Take("priority: 1 wait { seconds: 60 }");
  });
  PollUntil([&] { return Info().holder().wanted(); });
  Sim("screen home");
  const std::string lease = urgent.get();
  EXPECT_THAT(Inputs(), IsEmpty());
  PollUntil([&] { return !Leases().waiters().empty(); });
  Restart(SIGKILL);
  Release(lease);
  EXPECT_EQ(run.get().exit_code, 0);
  EXPECT_THAT(Inputs(), ElementsAre("keyevent 61"));
}

}  // namespace
}  // namespace uiwire::service::test
