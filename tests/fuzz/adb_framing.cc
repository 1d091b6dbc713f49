#include "adb/device_list.h"
#include "adb/server.h"
#include "adb/shell_protocol.h"
#include "adb/sync.h"
#include "tests/fuzz/fuzz.h"

namespace uiwire::service::fuzz {

void Fuzz(absl::string_view input) {
  const adb::Deadline deadline = adb::After(std::chrono::seconds(10));
  adb::Fd peer;

  adb::Socket server = SocketWith(input, peer);
  if (adb::Request(server, "host:track-devices", deadline).ok()) {
    for (auto list = adb::ReadString(server, deadline); list.ok();
         list = adb::ReadString(server, deadline))
      adb::ParseDeviceList(*list);
  }
  adb::ParseDeviceList(input);

  adb::Socket shell = SocketWith(input, peer);
  std::string again;
  for (auto packet = adb::ReadPacket(shell, deadline); packet.ok();
       packet = adb::ReadPacket(shell, deadline)) {
    again += adb::EncodePacket(packet->kind, packet->payload);
  }
  Require(input.substr(0, again.size()) == again,
          "packets encode to the bytes that they came from");

  for (const bool v2 : {false, true}) {
    const auto sync = [&] {
      return adb::Sync(SocketWith(input, peer), {v2, v2}, deadline);
    };
    sync().Stat("/").IgnoreError();
    sync().List("/", 100).IgnoreError();
    sync().Receive("/", [](absl::string_view) { return true; }).IgnoreError();
  }

  std::string output = std::string(input) + "MARK:7\n";
  if (input.find("MARK") == absl::string_view::npos) {
    Require(adb::TakeEndMarker(output, "MARK") == 7 && output == input,
            "a marker leaves the output whole");
  }
  output = std::string(input);
  adb::TakeEndMarker(output, "MARK");
}

}  // namespace uiwire::service::fuzz
