#include <iostream>
#include "client/cli/commands.h"
#include "client/cli/options.h"
#include "uiwire/v1/device.grpc.pb.h"

namespace uiwire::cli {
namespace {

void PrintLog(const v1::WatchLogsResponse& event) {
  if (event.missed() > 0)
    std::cout << "--- " << event.missed() << " entries were missed here ---\n";
  for (const v1::LogEntry& entry : event.entries())
    std::cout << FormatLogEntry(entry) << "\n";
  std::cout.flush();
}

}  // namespace

void AddLogsCommand(CLI::App& app, Session& session) {
  Command<v1::WatchLogsRequest> logs(
      app, "logs", "Follow the device's log, until interrupted",
      "  uiwire logs com.example.demo --level warning\n  uiwire logs --tag "
      "ActivityManager --since 5m --no-follow");
  AddField(logs.app, logs.request, "package",
           "Only this app's, across its restarts", "PACKAGE,--package");
  AddField(logs.app, logs.request, "level",
           "At least verbose, debug, info, warning, error or fatal");
  logs.app
      .add_option_function<std::vector<std::string>>(
          "--tag",
          [&request = logs.request](const std::vector<std::string>& tags) {
            request.mutable_tags()->Add(tags.begin(), tags.end());
          },
          "Only with this tag; may be repeated")
      ->allow_extra_args(false);
  AddField(logs.app, logs.request, "since", "Start from then, as in 5m (now)");
  AddField(logs.app, logs.request, "no_follow",
           "Print what the phone has, and exit");
  logs.Run([&session](const v1::WatchLogsRequest& request) {
    session.Follow(&v1::DeviceService::Stub::WatchLogs, request,
                   [&](const v1::WatchLogsResponse& event) {
                     session.Show(event, [&] { PrintLog(event); });
                   });
  });
}

}  // namespace uiwire::cli
