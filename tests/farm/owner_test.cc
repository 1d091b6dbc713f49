#include "service/farm/owner.h"

#include "service/base/node.h"
#include "tests/support/fake_driver.h"
#include "tests/support/listed.h"
#include "tests/support/matchers.h"
#include "tests/support/proto.h"

namespace uiwire::service::test {
namespace {

// This is node `a`, with the phone `here`.
class OwnerTest : public testing::Test {
 protected:
  OwnerTest() {
    SetNodeName("a");
    own_.Update(0, Listed({"adb", 1}, {{"here", "device"}},
                          std::make_shared<FakeDriver>()));
  }
  ~OwnerTest() override { SetNodeName(""); }

  void AddNode(const std::string& name, const std::string& record) {
    peers_[name] =
        std::make_shared<Peer>(Peer{name, Proto<farm::NodeRecord>(record)});
  }

  template <typename Request = v1::FindRequest>
  absl::StatusOr<std::string> Owner(const std::string& request,
                                    const Identity& identity = {}) {
    ASSIGN_OR_RETURN(
        const PeerPtr peer,
        OwnerOf(Directory(peers_), own_, Proto<Request>(request), identity));
    return peer ? peer->name : "a";
  }

  Registry own_{{.servers = {{"adb:1"}}}};
  Peers peers_;
};

TEST_F(OwnerTest, ASerialGoesToTheNodeThatHasIt) {
  AddNode("b", "devices { serial: 'there' qualified_name: 'there@adb:1/b' }");
  EXPECT_EQ(Must(Owner("serial: 'here'")), "a");
  EXPECT_EQ(Must(Owner("serial: 'there'")), "b");
  EXPECT_EQ(Must(Owner("serial: 'there@adb:1/b'")), "b");
  EXPECT_EQ(Must(Owner<v1::GetDeviceRequest>("serial: 'there'")), "b");
  EXPECT_EQ(Must(Owner("serial: 'nowhere'")), "a");
  EXPECT_EQ(Must(Owner("serial: 'there' saved_dump: '<hierarchy/>'")), "a");
  EXPECT_EQ(Must(Owner<v1::ListTemplatesRequest>("")), "a");
}

TEST_F(OwnerTest, ASharedOrEmptySerialIsAmbiguousAmongTheDevicesGranted) {
  AddNode("b", "devices { serial: 'here' qualified_name: 'here@adb:1/b' }");
  for (const char* request : {"serial: 'here'", ""}) {
    EXPECT_THAT(Owner(request), FailsWith(v1::REASON_AMBIGUOUS_DEVICE,
                                          "here@adb:1/a, here@adb:1/b"));
    EXPECT_EQ(Must(Owner(request, {.devices = {"here@adb:1/b"}})), "b");
  }
}

TEST_F(OwnerTest, AnUnpluggedPhoneGoesToItsLastNodeUnlessItIsElsewhereNow) {
  AddNode("b", "devices { serial: 'x' qualified_name: 'x@1/b' gone: true }");
  EXPECT_EQ(Must(Owner("serial: 'x'")), "b");
  AddNode("c", "devices { serial: 'x' qualified_name: 'x@1/c' }");
  EXPECT_EQ(Must(Owner("serial: 'x'")), "c");
}

TEST_F(OwnerTest, TheOnlyDeviceIsNotGuessedWhileAnAdbServerIsDown) {
  AddNode("b", "devices { serial: 'there' qualified_name: 'there@adb:1/b' }");
  own_.Update(0, std::vector<Listing>());
  EXPECT_EQ(Must(Owner("")), "b");
  own_.Update(0, absl::UnavailableError("down"));
  EXPECT_EQ(Must(Owner("")), "a");
}

TEST(ClockOffsetTest, MovesOnlyAsFarAsAReplyProves) {
  const auto at = [](int micros) {
    return WallTime(std::chrono::microseconds(micros));
  };
  ClockOffset clock;
  clock.Learn(at(100), "110 120", at(9000));
  EXPECT_EQ(clock.ToTheirs(at(0)), 0);
  clock.Learn(at(100), "5110 5120", at(130));
  EXPECT_EQ(clock.ToTheirs(at(0)), 4990);
  clock.Learn(at(1000), "510 520", at(1030));
  EXPECT_EQ(clock.ToTheirs(at(0)), -490);
}

TEST_F(OwnerTest, AnIdGoesToTheNodeThatItNames) {
  AddNode("b", "");
  EXPECT_EQ(Must(Owner("serial: 'here' lease_id: '1@b'")), "b");
  EXPECT_EQ(Must(Owner<v1::RenewLeaseRequest>("lease_id: '1@a'")), "a");
  EXPECT_EQ(Must(Owner<v1::CancelTaskRequest>("task_id: '1@b'")), "b");
  EXPECT_THAT(Owner<v1::GetTaskRequest>("task_id: '1@c'"),
              FailsWith(v1::REASON_NODE_UNAVAILABLE, "\"c\""));
}

}  // namespace
}  // namespace uiwire::service::test
