#include "service/devices/registry.h"

#include "adb/failure.h"
#include "tests/support/matchers.h"

namespace uiwire::service::test {
namespace {

using Listed = std::vector<adb::ListedDevice>;

class RegistryTest : public testing::Test {
 protected:
  Registry registry_{{.servers = {{"a", 1}, {"b", 2}}}};
};

TEST_F(RegistryTest, AnEmptySerialMeansTheOnlyDevice) {
  registry_.Update(0, Listed{});
  registry_.Update(1, Listed{});
  EXPECT_THAT(registry_.Resolve(""),
              FailsWith(v1::REASON_DEVICE_NOT_FOUND, "no device is attached"));
  registry_.Update(0, Listed{{"one", "device"}});
  EXPECT_EQ(Must(registry_.Resolve(""))->serial, "one");
  EXPECT_THAT(registry_.Resolve("on"),
              FailsWith(v1::REASON_DEVICE_NOT_FOUND, "attached: one"));
  registry_.Update(1, Listed{{"two", "offline"}});
  EXPECT_THAT(registry_.Resolve(""),
              FailsWith(v1::REASON_AMBIGUOUS_DEVICE, "one, two"));
}

TEST_F(RegistryTest, ASharedSerialNeedsItsQualifiedName) {
  registry_.Update(0, Listed{{"x", "device", "", 1}, {"x", "device", "", 2}});
  registry_.Update(1, Listed{{"x", "device", "", 1}});
  EXPECT_THAT(registry_.Resolve("x"), FailsWith(v1::REASON_AMBIGUOUS_DEVICE,
                                                "x#1@a:1, x#2@a:1, x@b:2"));
  EXPECT_NE(Must(registry_.Resolve("x#2@a:1")),
            Must(registry_.Resolve("x@b:2")));
}

TEST_F(RegistryTest, AServerThatIsDownHidesOnlyItsOwnDevices) {
  registry_.Update(0, Listed{{"one", "device"}, {"sick", "recovery"}});
  registry_.Update(1, Listed{{"two", "device"}});
  const DevicePtr two = Must(registry_.Resolve("two"));
  registry_.Update(1, adb::Fail(adb::Failure::kLinkLost, "gone"));
  EXPECT_THAT(registry_.Resolve("one"), IsOk());
  EXPECT_THAT(registry_.Resolve("sick"),
              FailsWith(v1::REASON_DEVICE_OFFLINE, "recovery"));
  EXPECT_THAT(registry_.Resolve("two"),
              FailsWith(v1::REASON_ADB_UNAVAILABLE, "b:2"));
  EXPECT_THAT(Must(registry_.List()).unreachable_adb_servers(),
              ElementsAre("b:2"));
  registry_.Update(1, Listed{{"two", "device"}});
  EXPECT_EQ(Must(registry_.Resolve("two")), two);
}

}  // namespace
}  // namespace uiwire::service::test
