#include <signal.h>

#include <fstream>

#include "tests/e2e/fixture.h"
#include "tests/support/any_rpc.h"

namespace uiwire::service::test {
namespace {

TEST_F(ServiceTest, HealthAndReflectionAreOn) {
  EXPECT_EQ(RawCall(rig_.channel(), "/grpc.health.v1.Health/Check", ""),
            "\x08\x01");  // SERVING
  EXPECT_THAT(
      RawCall(rig_.channel(),
              "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
              "\x3a\x01*"),  // list_services
      AllOf(HasSubstr("uiwire.v1.UiService"),
            HasSubstr("uiwire.v1.DeviceService")));
}

TEST_F(ServiceTest, ReflectionDescribesHealthToo) {
  EXPECT_THAT(
      RawCall(rig_.channel(),
              "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
              "\x22\x15grpc.health.v1.Health"),  // file_containing_symbol
      HasSubstr("HealthCheckRequest"));
}

TEST_F(ServiceTest, TheReasonIsAlsoAPlainTrailer) {
  grpc::ClientContext context;
  v1::DumpResponse response;
  EXPECT_FALSE(
      Ui(rig_.channel())
          .Dump(&context, Proto<v1::DumpRequest>("serial: 'x'"), &response)
          .ok());
  EXPECT_EQ(context.GetServerTrailingMetadata().find("uiwire-reason")->second,
            "DEVICE_NOT_FOUND");
}

TEST_F(ServiceTest, ASecondServiceCannotTakeTheAddress) {
  const Output second =
      RunProgram({sim::SiblingProgram("uiwired"), "--listen=" + rig_.address(),
                  "--state_dir=" + (rig_.rack().folder() / "other").string(),
                  "--adb_server=" + rig_.rack().endpoint().ToString()});
  EXPECT_EQ(second.exit_code, 1);
  EXPECT_THAT(second.err, HasSubstr("cannot listen"));
  EXPECT_THAT(Dump(), IsOk());
}

TEST_F(ServiceTest, StoppingEndsOpenWaits) {
  EXPECT_THAT(
      Wait("until { selector { text: 'a' } } timeout { seconds: 120 }",
           [&](const v1::WaitProgress&) { kill(rig_.service_pid(), SIGTERM); }),
      FailsWith(v1::REASON_SHUTTING_DOWN, ""));
}

TEST(ServiceStartTest, BadFlagsAreNamed) {
  for (const std::string flag : {"--adb_server=nowhere", "--driver=appium",
                                 "--max_refs=0", "--listen=0.0.0.0:0"}) {
    const Output run =
        RunProgram({sim::SiblingProgram("uiwired"),
                    "--adb_server=localfilesystem:/nonexistent", flag});
    EXPECT_EQ(run.exit_code, 2);
    EXPECT_THAT(run.err, HasSubstr(flag.substr(0, flag.find('='))));
  }
}

TEST(ServiceStartTest, TheDefaultAdbServerIsStartedOnce) {
  // A stand-in for `adb`, so that no server outlives the test.
  const sim::ScratchFolder folder;
  const std::string calls = folder.path() / "calls";
  std::ofstream(folder.path() / "adb")
      << "#!/bin/sh\necho \"$@\" >> " << calls << "\n";
  std::filesystem::permissions(folder.path() / "adb",
                               std::filesystem::perms::owner_all);
  int port = 0;
  sim::ListenOnLoopback(port);
  const std::string socket = folder.path() / "socket";
  sim::Process service(
      {.argv = {sim::SiblingProgram("uiwired"), "--listen=unix:" + socket},
       .environment = {"PATH=" + folder.path().string(),
                       "HOME=" + folder.path().string(),
                       absl::StrCat("ANDROID_ADB_SERVER_PORT=", port)}});
  PollUntil([&] { return std::filesystem::exists(socket); });
  EXPECT_EQ(sim::ReadWholeFile(calls),
            absl::StrCat("-P ", port, " start-server\n"));
}

}  // namespace
}  // namespace uiwire::service::test
