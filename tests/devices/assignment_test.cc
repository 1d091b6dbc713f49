#include "service/devices/assignment.h"

#include <random>

#include "absl/strings/str_join.h"
#include "tests/support/matchers.h"

namespace uiwire::service::test {
namespace {

class AssignmentTest : public testing::Test {
 protected:
  void Phone(const std::string& name, const std::string& more = "") {
    *list_.add_devices() = Proto<v1::DeviceInfo>(
        absl::StrCat("serial: '", name, "' qualified_name: '", name,
                     "' state: DEVICE_STATE_ONLINE ", more));
  }
  Wish& Ask(const std::string& waiter, int max_leases = INT_MAX) {
    Wish& wish = wishes_.emplace_back(
        Wish{Proto<v1::LeaseWaiter>(waiter),
             std::make_shared<Identity>(Identity{.max_leases = max_leases})});
    wish.waiter.set_count(std::max(wish.waiter.count(), 1));
    if (wish.waiter.min_count() == 0)
      wish.waiter.set_min_count(wish.waiter.count());
    return wish;
  }
  // What each wish gets.
  std::vector<std::string> Assigned(
      const std::map<std::string, int>& held = {}) {
    std::vector<std::string> names;
    for (const Share& share : Assign(wishes_, list_.devices(), held)) {
      names.emplace_back();
      for (const v1::DeviceInfo* device : share.devices)
        names.back() += device->serial();
    }
    return names;
  }

  v1::ListDevicesResponse list_;
  std::vector<Wish> wishes_;
};

TEST_F(AssignmentTest, ALargeRequestKeepsWhatItCouldUseAndNoMore) {
  Phone("a", "holder {} labels { key: 'sim' value: 'yes' }");
  Phone("b", "labels { key: 'sim' value: 'yes' }");
  Phone("c");
  Ask("count: 9");
  Ask("count: 2 filter { labels { key: 'sim' value: 'yes' } }");
  Ask("count: 3 min_count: 1");
  Ask("");
  EXPECT_THAT(Assigned(), ElementsAre("", "", "c", ""));
}

TEST_F(AssignmentTest, TheLongestRestedGoesFirstAndAFaultyOneOnlyByName) {
  Phone("a", "free_since { seconds: 9 }");
  Phone("b", "free_since { seconds: 5 }");
  Phone("c", "faults { what: 'input' }");
  Phone("d", "faults { what: 'cleaning' }");
  Phone("e", "use: DEVICE_USE_CLEANING");
  Ask("");
  Ask("count: 5 min_count: 1");
  Ask("filter { serials: 'c' }").skip_faulty = true;
  Ask("count: 3 min_count: 1 filter { serials: ['c', 'd', 'e'] }");
  EXPECT_THAT(Assigned(), ElementsAre("b", "a", "", "c"));
}

TEST_F(AssignmentTest, ACapHoldsUpOnlyItsOwnCallerAndStarvesNoneOfItsRequests) {
  for (const char* name : {"a", "b", "c"}) Phone(name);
  Ask("caller: 'x' count: 2", 2);
  Ask("caller: 'x'", 2);
  Ask("caller: 'y' count: 3 min_count: 1", 2);
  EXPECT_THAT(Assigned({{"x", 1}}), ElementsAre("", "", "ab"));
}

TEST_F(AssignmentTest, APhoneTakenSinceTheListIsNotOfferedToTheNextInLine) {
  Phone("a");
  Phone("b");
  Phone("c", "holder {}");
  Ask("caller: 'x'", 3);
  Ask("caller: 'y'");
  Ask("caller: 'y'");
  const auto later = Proto<v1::ListLeasesResponse>(
      "leases { caller: 'x' qualified_name: 'a' } "
      "leases { caller: 'x' qualified_name: 'c' } "
      "leases { caller: 'x' qualified_name: 'unplugged' }");
  const auto held = HeldByCaller(later.leases(), list_.devices());
  EXPECT_EQ(held.at("x"), 2);
  EXPECT_THAT(Assigned(held), ElementsAre("a", "b", ""));
  EXPECT_EQ(HeldByCaller(later.leases(), {}).at("x"), 3);
}

TEST_F(AssignmentTest, NoPhoneGoesTwiceOrPastAnEarlierRequestThatItWouldServe) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    list_.Clear();
    wishes_.clear();
    for (const char* name : {"a", "b", "c", "d", "e"})
      Phone(name, random() % 2 == 0 ? "holder {}" : "");
    for (int i = 0; i < 4; ++i) Ask(absl::StrCat("count: ", 1 + random() % 3));
    const std::vector<std::string> given = Assigned();
    const std::string all = absl::StrJoin(given, "");
    EXPECT_THAT(std::set(all.begin(), all.end()), SizeIs(all.size()));
    EXPECT_TRUE(std::ranges::is_partitioned(
        given, [](const std::string& some) { return !some.empty(); }));
  }
}

}  // namespace
}  // namespace uiwire::service::test
