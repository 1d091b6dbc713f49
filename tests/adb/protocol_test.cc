#include <fcntl.h>
#include <sys/socket.h>

#include "adb/device_list.h"
#include "adb/failure.h"
#include "adb/server.h"
#include "adb/shell_protocol.h"
#include "gmock/gmock.h"

namespace uiwire::adb {
namespace {

// A socket whose peer has sent `bytes` and hung up its sending side.
struct ScriptedPeer {
  explicit ScriptedPeer(const std::string& bytes,
                        const Interrupt* interrupt = nullptr) {
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends);
    peer = Fd(ends[0]);
    socket.emplace(Fd(ends[1]), interrupt);
    EXPECT_EQ(write(peer.get(), bytes.data(), bytes.size()), std::ssize(bytes));
    if (!bytes.empty()) shutdown(peer.get(), SHUT_WR);
  }
  Fd peer;
  std::optional<Socket> socket;
};

Deadline Soon() { return After(std::chrono::seconds(10)); }

TEST(DeviceListTest, ParsesShortAndLongLines) {
  EXPECT_THAT(
      ParseDeviceList(
          "emulator-5554\tdevice\r\n"
          "R58M\tno permissions (user in plugdev group); see [http://x]\n"
          "127.0.0.1:47867        device product:a b model:Sim_1 device:d "
          "transport_id:7\n"
          "adb-XXXX-yyyy (2)._adb-tls-connect._tcp offline transport_id:8\n"
          "(no serial number)     no permissions; see [x] usb:1-4 "
          "transport_id:9\n"
          "\tdevice\nnonsense\n"),
      testing::ElementsAre(
          ListedDevice{"emulator-5554", "device"},
          ListedDevice{"R58M", "no permissions"},
          ListedDevice{"127.0.0.1:47867", "device", "Sim_1", 7},
          ListedDevice{"adb-XXXX-yyyy (2)._adb-tls-connect._tcp", "offline", "",
                       8},
          ListedDevice{"(no serial number)", "no permissions", "", 9}));
}

TEST(EndpointTest, AcceptsAdbsFormsAndRefusesTheRest) {
  const std::pair<const char*, const char*> good[] = {
      {"host:1", "host:1"},
      {"tcp:5038", "127.0.0.1:5038"},
      {"tcp:box:9", "box:9"},
      {"[::1]:5037", "[::1]:5037"},
      {"localabstract:x", "localabstract:x"},
      {"localfilesystem:/a", "localfilesystem:/a"}};
  for (const auto& [text, printed] : good)
    EXPECT_EQ(ParseEndpoint(text)->ToString(), printed);
  for (const char* bad : {"", "5037", "host:", ":1", "host:0", "host:65536",
                          "localfilesystem:"}) {
    EXPECT_FALSE(ParseEndpoint(bad).ok()) << bad;
  }
}

TEST(AdbRequestTest, ClassifiesEachReply) {
  const std::pair<std::string, Failure> cases[] = {
      {"FAIL0014device 'X' not found", Failure::kDeviceNotFound},
      {"FAIL000edevice offline", Failure::kDeviceOffline},
      {"FAIL0018device still authorizing", Failure::kDeviceOffline},
      {"FAIL0019device unauthorized.\nmore", Failure::kUnauthorized},
      {"FAIL0023insufficient permissions for device",
       Failure::kNoUsbPermission},
      {"FAIL0006closed", Failure::kRefused},
      {"FAILzzzz", Failure::kProtocol},
      {"HTTP/1.1", Failure::kProtocol},
      {"FAIL0010cut", Failure::kLinkLost},
      {"OK", Failure::kLinkLost}};
  for (const auto& [reply, failure] : cases) {
    ScriptedPeer server(reply);
    const absl::Status status = Request(*server.socket, "host:version", Soon());
    EXPECT_FALSE(status.ok()) << reply;
    EXPECT_EQ(FailureOf(status), failure) << reply;
  }
}

TEST(AdbSocketTest, ASilentPeerEndsAtTheDeadlineOrAnInterrupt) {
  Interrupt interrupt;
  ScriptedPeer server("", &interrupt);
  EXPECT_EQ(FailureOf(server.socket->Read(1, After({})).status()),
            Failure::kTimedOut);
  interrupt.Raise();
  EXPECT_EQ(FailureOf(server.socket->Read(1, Deadline::max()).status()),
            Failure::kInterrupted);
}

TEST(ShellProtocolTest, ReadsPacketsAndRefusesNonsense) {
  ScriptedPeer shell(EncodePacket(PacketKind::kStderr, "oops") +
                     "\x01\xff\xff\xff\x7f");
  const absl::StatusOr<ShellPacket> packet = ReadPacket(*shell.socket, Soon());
  EXPECT_EQ(packet->kind, PacketKind::kStderr);
  EXPECT_EQ(packet->payload, "oops");
  EXPECT_EQ(FailureOf(ReadPacket(*shell.socket, Soon()).status()),
            Failure::kProtocol);
}

TEST(ShellProtocolTest, AnEndMarkerCountsOnlyWhenWholeAndLast) {
  for (std::string unfinished :
       {"", "outM:13", "outM:", "M:0\nand more output after it\n"}) {
    EXPECT_EQ(TakeEndMarker(unfinished, "M"), std::nullopt) << unfinished;
  }
  std::string output = "outM:137\r\n";
  EXPECT_EQ(TakeEndMarker(output, "M"), 137);
  EXPECT_EQ(output, "out");
}

}  // namespace
}  // namespace uiwire::adb
