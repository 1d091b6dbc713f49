#include <iostream>

#include "client/cli/commands.h"
#include "client/cli/options.h"
#include "client/cli/print.h"

namespace uiwire::cli {
namespace {

void PrintDevices(const v1::ListDevicesResponse& list) {
  std::map<std::string, int> twins;
  for (const v1::DeviceInfo& device : list.devices()) ++twins[device.serial()];
  std::vector<std::vector<std::string>> rows = {{"SERIAL", "STATE", "MODEL"}};
  for (const v1::DeviceInfo& device : list.devices()) {
    rows.push_back(
        {twins[device.serial()] > 1 ? device.qualified_name() : device.serial(),
         ShortName(*v1::DeviceState_descriptor(), device.state()),
         device.model()});
  }
  PrintTable(rows);
  if (list.devices().empty()) {
    std::cerr << "No device is attached. Plug one in with USB debugging on.\n";
  }
  for (const std::string& server : list.unreachable_adb_servers()) {
    std::cerr << "The adb server at " << Printable(server)
              << " does not answer.\n";
  }
}

}  // namespace

void AddDeviceCommands(CLI::App& app, Session& session) {
  Command<v1::ListDevicesRequest> devices(
      app, "devices", "List the attached devices", "  uiwire devices --json");
  devices.Run([&](const v1::ListDevicesRequest& request) {
    const auto list =
        session.Call(&v1::DeviceService::Stub::ListDevices, request);
    session.Show(list, [&] { PrintDevices(list); });
  });
}

}  // namespace uiwire::cli
