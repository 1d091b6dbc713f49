// The C++ client, and so the CLI's connection, as connections.py drives it.

#include <iostream>
#include <thread>

#include "uiwire/client.h"

namespace {

void Print(const grpc::Status& status) {
  std::cout << absl::StatusCodeToString(
                   static_cast<absl::StatusCode>(status.error_code()))
            << std::endl;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string mode = argv[argc - 1];
  const auto channel = uiwire::Connect();
  if (!channel.ok()) {
    std::cout << "refused " << channel.status().message() << std::endl;
    return 0;
  }
  uiwire::v1::DeviceService::Stub devices(*channel);
  if (mode == "watch") {
    grpc::ClientContext context;
    const auto stream = devices.WatchDevices(&context, {});
    uiwire::v1::WatchDevicesResponse event;
    if (stream->Read(&event)) std::cout << "open" << std::endl;
    while (stream->Read(&event)) {
    }
    Print(stream->Finish());
    return 0;
  }
  do {
    grpc::ClientContext context;
    uiwire::v1::ListDevicesResponse list;
    Print(devices.ListDevices(&context, {}, &list));
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  } while (mode == "poll");
}
