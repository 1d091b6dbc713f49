#include <fstream>
#include <random>
#include "service/drivers/android/apps/manifest.h"
#include "service/drivers/android/apps/packages.h"
#include "tests/sim/apk.h"
#include "tests/sim/process.h"
#include "tests/support/matchers.h"

namespace uiwire::service::test {
namespace {

TEST(ManifestTest, ReadsARealApk) {
  const std::string path = UIWIRE_SOURCE_DIR
      "/build/share/uiwire/apks/"
      "appium-uiautomator2-server-debug-androidTest.apk";
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "./dev setup fetches it";
  EXPECT_EQ(Must(ReadManifest(path)).package,
            "io.appium.uiautomator2.server.test");
}

TEST(ManifestTest, ReadsASplitAndRefusesEveryCutOfIt) {
  const sim::ScratchFolder folder;
  const std::string path = folder.path() / "a.apk";
  sim::WriteApk(
      {.package = "a.b", .split = "config.fr", .version_code = 70'000}, path);
  const Manifest manifest = Must(ReadManifest(path));
  EXPECT_EQ(std::tie(manifest.package, manifest.split, manifest.version_code),
            std::tuple("a.b", "config.fr", 70'000u));
  for (size_t size = std::filesystem::file_size(path); size-- > 0;) {
    std::filesystem::resize_file(path, size);
    EXPECT_THAT(ReadManifest(path), Not(IsOk())) << size;
  }
  sim::WriteApk({.package = "a.b; reboot"}, path);
  EXPECT_THAT(ReadManifest(path), Not(IsOk()));
}

TEST(ParseAppTest, TakesTheFirstBlockAndOneUsersGrants) {
  constexpr char kDump[] = R"(Packages:
  Package [a.b] (1):
    userId=10007
    versionCode=12 minSdk=21 targetSdk=33
    versionName=2.0 beta
    requested permissions:
      p.NET
      p.CAMERA
      p.FILES: restricted=true
    install permissions:
      p.NET: granted=true
    User 0: ceDataInode=4 installed=true
      runtime permissions:
        p.FILES: granted=true, flags=[ USER_SET ]
    User 10: ceDataInode=5 installed=true
      runtime permissions:
        p.CAMERA: granted=true, flags=[ ]
    User 11: ceDataInode=0 installed=false

Hidden system packages:
  Package [a.b] (2):
    versionCode=1 minSdk=21
    versionName=1.0
)";
  using Grants = std::map<std::string, bool>;
  const InstalledApp app = ParseApp(kDump, "a.b", 0).value();
  EXPECT_EQ(std::tie(app.version_name, app.version_code, app.app_id),
            std::tuple("2.0 beta", 12, 10007));
  EXPECT_EQ(app.permissions,
            (Grants{{"p.CAMERA", false}, {"p.FILES", true}, {"p.NET", true}}));
  EXPECT_EQ(ParseApp(kDump, "a.b", 10)->permissions,
            (Grants{{"p.CAMERA", true}, {"p.FILES", false}, {"p.NET", true}}));
  EXPECT_FALSE(ParseApp(kDump, "a.b", 11));
  EXPECT_FALSE(ParseApp(kDump, "a", 0));
}

}  // namespace
}  // namespace uiwire::service::test
