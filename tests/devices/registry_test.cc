#include "service/devices/registry.h"

#include "adb/failure.h"
#include "tests/support/fake_driver.h"
#include "tests/support/listed.h"
#include "tests/support/matchers.h"

namespace uiwire::service::test {
namespace {

class RegistryTest : public testing::Test {
 protected:
  void Update(int server, const std::vector<adb::ListedDevice>& lines) {
    registry_.Update(server, Listed({server == 0 ? "a" : "b", server + 1},
                                    lines, std::make_shared<FakeDriver>()));
  }

  Registry registry_{{.servers = {{"a:1"}, {"b:2"}}}};
};

TEST_F(RegistryTest, AnEmptySerialMeansTheOnlyDevice) {
  Update(0, {});
  Update(1, {});
  EXPECT_THAT(registry_.Resolve(""),
              FailsWith(v1::REASON_DEVICE_NOT_FOUND, "no device is attached"));
  Update(0, {{"one", "device"}});
  EXPECT_EQ(Must(registry_.Resolve(""))->serial, "one");
  EXPECT_THAT(registry_.Resolve("on"),
              FailsWith(v1::REASON_DEVICE_NOT_FOUND, "attached: one"));
  Update(1, {{"two", "offline"}});
  EXPECT_THAT(registry_.Resolve(""),
              FailsWith(v1::REASON_AMBIGUOUS_DEVICE, "one, two"));
}

TEST_F(RegistryTest, ASharedSerialNeedsItsQualifiedName) {
  Update(0, {{"x", "device", "", 1}, {"x", "device", "", 2}});
  Update(1, {{"x", "device", "", 1}});
  EXPECT_THAT(registry_.Resolve("x"), FailsWith(v1::REASON_AMBIGUOUS_DEVICE,
                                                "x#1@a:1, x#2@a:1, x@b:2"));
  EXPECT_NE(Must(registry_.Resolve("x#2@a:1")),
            Must(registry_.Resolve("x@b:2")));
}

TEST_F(RegistryTest, AServerThatIsDownHidesOnlyItsOwnDevices) {
  Update(0, {{"one", "device"}, {"sick", "recovery"}});
  Update(1, {{"two", "device"}});
  const DevicePtr two = Must(registry_.Resolve("two"));
  registry_.Update(
      1, ListingsOf({"b", 2}, adb::Fail(adb::Failure::kLinkLost, "gone"),
                    nullptr));
  EXPECT_THAT(registry_.Resolve("one"), IsOk());
  EXPECT_THAT(registry_.Resolve("sick"),
              FailsWith(v1::REASON_DEVICE_OFFLINE, "recovery"));
  EXPECT_THAT(registry_.Resolve("two"),
              FailsWith(v1::REASON_ADB_UNAVAILABLE, "b:2"));
  EXPECT_THAT(Must(registry_.List()).unreachable_adb_servers(),
              ElementsAre("b:2"));
  Update(1, {{"two", "device"}});
  EXPECT_EQ(Must(registry_.Resolve("two")), two);
}

}  // namespace
}  // namespace uiwire::service::test
