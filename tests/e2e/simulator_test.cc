// The simulator against the stock `adb` client, with no uiwire in between.

#include "tests/e2e/fixture.h"

namespace uiwire::service::test {
namespace {

class SimulatorTest : public testing::TestWithParam<bool> {
 protected:
  Rig rig_{/*sandbox=*/GetParam()};
  sim::Phone& phone_ = rig_.AddPhone();
};

TEST_P(SimulatorTest, RunsARealMkshWithThePhonesFolders) {
  const Output run =
      rig_.AdbShell(phone_,
                    "echo $KSH_VERSION; uiautomator dump; cat "
                    "/sdcard/window_dump.xml; echo no >&2; exit 3");
  EXPECT_THAT(run.out, AllOf(HasSubstr("MIRBSD KSH"),
                             HasSubstr("hierchary dumped to: /sdcard/"),
                             HasSubstr("text=\"Sign in\"")));
  EXPECT_EQ(run.err, "no\n");
  EXPECT_EQ(run.exit_code, 3);
  EXPECT_TRUE(
      std::filesystem::exists(phone_.home().root / "sdcard/window_dump.xml"));
}

TEST_P(SimulatorTest, KillsASecondConcurrentDump) {
  phone_.Control({"fault", "hang"});
  auto first =
      std::async([&] { return rig_.AdbShell(phone_, "uiautomator dump"); });
  ASSERT_TRUE(phone_.WaitUntil(
      [](PhoneState& state) { return state.automation_held; }, Now() + 60s));
  EXPECT_EQ(rig_.AdbShell(phone_, "uiautomator dump").exit_code, 137);
  phone_.Control({"clear"});
  EXPECT_EQ(first.get().exit_code, 0);
}

TEST_P(SimulatorTest, ADumpToTheTerminalIsSilentlyLostWithoutOne) {
  EXPECT_EQ(rig_.AdbShell(phone_, "uiautomator dump /dev/tty").out,
            "UI hierchary dumped to: /dev/tty\n");
}

TEST_P(SimulatorTest, ServesDocumentsInTurn) {
  phone_.With([](PhoneState& state) {
    state.android.documents = {"<one/>", "<two/>"};
  });
  EXPECT_THAT(
      rig_.AdbShell(phone_,
                    "input tap 1 1; uiautomator dump /sdcard/a; cat /sdcard/a")
          .out,
      testing::EndsWith("<two/>"));
}

TEST(OpenSimulatorTest,
     WithNoSandboxAnotherUserReachesNeitherThePhoneNorItsServer) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can be another user";
  Rig rig(/*sandbox=*/false);
  const sim::Phone& phone = rig.AddPhone();
  const std::string port = absl::StrCat(rig.rack().endpoint().port);
  const auto as_nobody = [](const std::string& script) {
    return RunProgram({"setpriv", "--reuid=65534", "--regid=65534",
                       "--clear-groups", "bash", "-c", script});
  };
  // A server that had let it in would answer, or keep it waiting.
  for (const std::string& target :
       {port, phone.serial().substr(phone.serial().find(':') + 1)}) {
    EXPECT_EQ(as_nobody("exec 3<>/dev/tcp/127.0.0.1/" + target +
                        " && timeout 30 cat <&3 && echo closed")
                  .out,
              "closed\n")
        << target;
  }
  EXPECT_EQ(rig.AdbShell(phone, "echo ours").out, "ours\n");
}

INSTANTIATE_TEST_SUITE_P(Sandbox, SimulatorTest, testing::Bool());

}  // namespace
}  // namespace uiwire::service::test
