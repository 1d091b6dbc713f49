#include <fstream>
#include "service/engine/methods.h"
#include "tests/e2e/fixture.h"
#include "tests/support/any_rpc.h"
#include "uiwire/v1/app.grpc.pb.h"

namespace uiwire::service::test {
namespace {

class AppTest : public ServiceTest {
 protected:
  std::string MakeApk(const sim::Apk& apk, size_t padding = 0) {
    std::string path =
        rig_.rack().folder() / absl::StrCat("app ", ++made_, "'s.apk");
    sim::WriteApk(apk, path, padding);
    return path;
  }
  absl::Status Install(const sim::Apk& apk,
                       const std::string& rest = "last: true") {
    return CallAnyRpc(
        rig_.channel(), MethodOf(*v1::InstallAppRequest::descriptor()),
        "content: '" + absl::CEscape(sim::ReadWholeFile(MakeApk(apk))) + "' " +
            rest);
  }
  auto GetApp(const std::string& package = "com.example.demo") {
    return rig_.Call(&v1::AppService::Stub::GetApp,
                     Proto<v1::GetAppRequest>("package: '" + package + "'"));
  }
  std::vector<std::string> Granted() {
    std::vector<std::string> names;
    const v1::GetAppResponse app = Must(GetApp());
    for (const v1::AppPermission& permission : app.permissions()) {
      if (permission.granted())
        names.push_back(
            permission.name().substr(permission.name().rfind('.') + 1));
    }
    return names;
  }
  auto Permit(const std::string& lists) {
    return Act("set_permissions { package: 'com.example.demo' " + lists + "}");
  }

  int made_ = 0;
};

TEST_F(AppTest, AnAppIsInstalledListedOpenedAndRemoved) {
  Sim("fault install-warning");
  const std::vector<std::string> install = {
      "--key", "k", "install",
      MakeApk({.package = "com.example.shop",
               .version_code = 7,
               .version_name = "2.1"},
              3 << 20)};
  EXPECT_EQ(Cli(install).out, "installed com.example.shop 2.1 (7)\n");
  EXPECT_THAT(Cli(install).err, HasSubstr("nothing was done again"));
  EXPECT_THAT(Inputs(), SizeIs(1));
  EXPECT_THAT(Cli({"apps"}).out, AllOf(HasSubstr("com.example.shop  7"),
                                       Not(HasSubstr("chrome"))));
  EXPECT_THAT(Cli({"apps", "--system"}).out, HasSubstr("system"));
  EXPECT_FALSE(Must(GetApp("com.example.shop")).running());
  Must(Act("open_app { package: 'com.example.shop' }"));
  EXPECT_TRUE(Must(GetApp("com.example.shop")).running());
  EXPECT_EQ(Cli({"uninstall", "com.example.shop"}).exit_code, 0);
  EXPECT_THAT(Cli({"uninstall", "com.example.shop"}).err,
              HasSubstr("APP_NOT_FOUND"));
  EXPECT_THAT(Cli({"uninstall", "com.android.chrome"}).err,
              HasSubstr("came with the phone"));
  EXPECT_TRUE(std::filesystem::is_empty(rig_.state_dir() / "tmp"));
}

TEST_F(AppTest, AWarningThatComesWhileTheApkIsSentDoesNotStopIt) {
  Sim("fault linker-noise-everywhere");
  const Output run = Cli(
      {"install", MakeApk({.version_code = 2}, 20 << 20), "--timeout", "60s"});
  EXPECT_EQ(run.exit_code, 0) << run.err;
  EXPECT_EQ(Must(GetApp()).version_code(), 2);
}

TEST_F(AppTest, SplitsGoInOneSessionOnEveryPhoneAndOneFailureStopsNoOther) {
  sim::Phone& other = rig_.AddPhone();
  other.Control({"fault", "install-refused"});
  const Output run = Cli(
      {"install", MakeApk({.split = "config.fr", .version_code = 2}, 2 << 20),
       MakeApk({.version_code = 2, .needs_splits = true}), "--all"});
  EXPECT_EQ(run.exit_code, 4);
  EXPECT_THAT(run.err,
              AllOf(HasSubstr(other.serial()), HasSubstr("Install via USB")));
  EXPECT_THAT(Inputs(), ElementsAre("install com.example.demo 2"));
  EXPECT_TRUE(other.With(
      [](PhoneState& state) { return state.install_sessions.empty(); }));
}

TEST_F(AppTest, EachRefusalHasItsCodeAndRemedyAndNothingIsUninstalled) {
  const std::tuple<sim::Apk, v1::Reason, std::string, const char*> cases[] = {
      {{.signer = "release"},
       v1::REASON_INSTALL_FAILED,
       "FAILED_UPDATE_INCOMPATIBLE",
       "erases its data"},
      {{.version_code = 0},
       v1::REASON_INSTALL_FAILED,
       "FAILED_VERSION_DOWNGRADE",
       "downgrade"},
      {{.target_sdk = 19},
       v1::REASON_INSTALL_FAILED,
       "FAILED_DEPRECATED_SDK_VERSION",
       "old target"},
      {{.needs_splits = true},
       v1::REASON_INSTALL_FAILED,
       "FAILED_MISSING_SPLIT",
       "splits"},
      {{.signer = ""},
       v1::REASON_INSTALL_FAILED,
       "PARSE_FAILED_NO_CERTIFICATES",
       "Sign"},
      {{.min_sdk = 99},
       v1::REASON_UNSUPPORTED,
       "FAILED_OLDER_SDK",
       "newer Android"},
      {{.abi = "x86"},
       v1::REASON_UNSUPPORTED,
       "FAILED_NO_MATCHING_ABIS",
       "processor"}};
  for (const auto& [apk, reason, code, remedy] : cases) {
    const absl::Status refusal = Install(apk);
    ASSERT_THAT(refusal, FailsWith(reason, code));
    EXPECT_EQ(DetailOf(refusal).details().at("code"), "INSTALL_" + code);
    EXPECT_THAT(DetailOf(refusal).remedy(), HasSubstr(remedy));
  }
  EXPECT_THAT(Inputs(), IsEmpty());
  EXPECT_THAT(Install({.version_code = 0, .target_sdk = 19},
                      "last: true allow_downgrade: true allow_old_target: true "
                      "grant_permissions: true"),
              IsOk());
  EXPECT_THAT(Granted(), Contains("CAMERA"));
  Sim("fault install-undone");
  EXPECT_THAT(Install({.version_code = 9}),
              FailsWith(v1::REASON_NOT_CONFIRMED, "has 0"));
}

TEST_F(AppTest, WhatIsNoWholeAppNeverReachesThePhone) {
  const std::string page = rig_.rack().folder() / "page.apk";
  std::ofstream(page) << "<html>Not found</html>";
  const int streams = Streams();
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"install", page}, "is no APK"},
      {{"install", MakeApk({}), page}, "file 2 is no APK"},
      {{"install", MakeApk({}), MakeApk({.package = "a.b"})}, "two apps"},
      {{"install", MakeApk({.split = "x"})}, "0 base APKs"}};
  for (const auto& [arguments, words] : cases) {
    const Output run = Cli(arguments);
    EXPECT_EQ(run.exit_code, 2);
    EXPECT_THAT(run.err, HasSubstr(words));
  }
  EXPECT_THAT(Install({}, ""), FailsWith(v1::REASON_INVALID_ARGUMENT, "last"));
  EXPECT_THAT(Install({}, "last: true sha256: 'ab'"),
              FailsWith(v1::REASON_INVALID_ARGUMENT, "sha256"));
  EXPECT_EQ(Streams(), streams);
}

TEST_F(AppTest, AnInstallThatWaitsOnAPromptSaysSo) {
  Sim("fault install-prompt");
  const Output run = Cli({"install", MakeApk({}), "--timeout", "8s"});
  EXPECT_EQ(run.exit_code, 6);
  EXPECT_THAT(run.err, AllOf(HasSubstr("waiting on a prompt on the phone"),
                             HasSubstr("prompt from com.android.vending")));
}

TEST_F(AppTest, PermissionsGoByAnyNameAndAreReadBack) {
  Must(Permit("grant: ['camera', 'location', 'system_alert_window']"));
  EXPECT_THAT(
      Granted(),
      ElementsAre("ACCESS_COARSE_LOCATION", "ACCESS_FINE_LOCATION", "CAMERA",
                  "INTERNET", "SYSTEM_ALERT_WINDOW", "VIBRATE"));
  Must(
      Permit("revoke: ['all', 'SYSTEM_ALERT_WINDOW'] grant: "
             "'android.permission.POST_NOTIFICATIONS'"));
  EXPECT_THAT(Granted(),
              ElementsAre("INTERNET", "POST_NOTIFICATIONS", "VIBRATE"));
  EXPECT_THAT(Permit("grant: ['camera', 'microphone']"),
              FailsWith(v1::REASON_INVALID_ARGUMENT, "does not ask for"));
  EXPECT_THAT(Permit("revoke: 'internet'"),
              FailsWith(v1::REASON_UNSUPPORTED, "not a runtime permission"));
  EXPECT_THAT(Permit("grant: '$(id)'"),
              FailsWith(v1::REASON_INVALID_ARGUMENT, "is not a permission"));
  Sim("fault permission-fixed");
  EXPECT_THAT(Permit("grant: 'camera'"),
              FailsWith(v1::REASON_NOT_CONFIRMED, "still not granted"));

  Must(Act("clear_app { package: 'com.example.demo' }"));
  EXPECT_THAT(Granted(), ElementsAre("INTERNET", "VIBRATE"));
  EXPECT_THAT(Act("clear_app { package: 'com.example' }"),
              FailsWith(v1::REASON_APP_NOT_FOUND, ""));
}

TEST_F(AppTest, ExtrasKeepTheirTypesAndStayText) {
  std::vector<std::string> open = {"open",    "com.example.demo",
                                   "--extra", "a b=it's $(id) `id`",
                                   "--extra", "n:=3",
                                   "--extra", "big:=5000000000",
                                   "--extra", "f:=0.5",
                                   "--extra", "on:=true",
                                   "--extra", "none:=null"};
  EXPECT_THAT(Cli(open).err, HasSubstr("Set restart"));
  open.emplace_back("--restart");
  EXPECT_EQ(Cli(open).exit_code, 0);
  const std::string log = Cli({"logs", "--tag", "Extra", "--no-follow"}).out;
  for (const char* extra :
       {"s a b=it's $(id) `id`", "i n=3", "l big=5000000000", "f f=0.5",
        "z on=true", "sn none="})
    EXPECT_THAT(log, HasSubstr(absl::StrCat("Extra: ", extra, "\n")));
  EXPECT_THAT(Act("open_app { package: 'com.example.demo' activity: "
                  "'.Main$Activity' }"),
              IsOk());
  EXPECT_THAT(Act("open_app { package: 'com.example.demo' activity: '.Gone' }"),
              FailsWith(v1::REASON_APP_NOT_FOUND, "does not exist"));
}

}  // namespace
}  // namespace uiwire::service::test
