// uiwire-sim: simulated Android phones behind a real adb server.

#include <signal.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <set>

#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "tests/sim/rack.h"

namespace uiwire::sim {
namespace {

struct Settings {
  int phones = 1;
  int iphones = 0;
  std::string adb_server;
  std::string screens;
  std::vector<std::string> controls;
  bool no_sandbox = false;
  PhoneOptions phone = {.dump_time = 1s,
                        .source_time = 40ms,
                        .runs_agent = true,
                        .node_time = 5ms,
                        .uia2_version = "10.6.6"};
};

void Describe(CLI::App& app, Settings& settings) {
  app.add_option("--phones", settings.phones, "How many (1)")
      ->check(CLI::Range(0, 5000));
  app.add_option("--iphones", settings.iphones,
                 "How many iPhones, each with a WebDriverAgent (0)")
      ->check(CLI::Range(0, 100));
  app.add_option(
      "--adb_server", settings.adb_server,
      "Attach to this HOST:PORT, in place of starting a private adb server");
  app.add_option_function<std::string>(
      "--capture_time",
      [&](const std::string& text) {
        absl::Duration time;
        if (!absl::ParseDuration(text, &time) || time < absl::ZeroDuration()) {
          throw CLI::ValidationError(
              "--capture_time takes a duration such as 40ms");
        }
        settings.phone.dump_time = settings.phone.source_time =
            absl::ToChronoNanoseconds(time);
      },
      "What reading the screen takes (1s by uiautomator, 40ms by the others)");
  app.add_option("--uiautomator2", settings.phone.uia2_version,
                 "The version of the UiAutomator2 server already installed, or "
                 "none (10.6.6)");
  app.add_option("--sdk", settings.phone.sdk,
                 "The API level; 23 has no shell_v2 (34)")
      ->check(CLI::Range(23, 36));
  app.add_option("--framework_port", settings.phone.framework_port,
                 "Show the framework phone that listens on this loopback port")
      ->check(CLI::Range(1, 65535));
  app.add_option("--screens", settings.screens,
                 "Serve this folder's XML files, the next on each tap, in "
                 "place of the app")
      ->check(CLI::ExistingDirectory);
  app.add_option("--simctl", settings.controls,
                 "Run this on each phone first: 'fault null-root 2'");
  app.add_flag("--no_sandbox", settings.no_sandbox,
               "Do not confine the shells with bubblewrap");
  app.footer(
      "Prints the adb server's address, each serial and `ready`, then runs "
      "until\n"
      "interrupted. `adb -P PORT shell simctl` lists the controls and faults.");
}

struct ApkOrder {
  Apk apk;
  std::string path;
  size_t megabytes = 0;
};

void DescribeApkCommand(CLI::App& app, ApkOrder& order) {
  CLI::App& command = *app.add_subcommand(
      "apk", "Write an APK that simulated phones install, and exit");
  command.add_option("FILE", order.path, "Where")->required();
  command.add_option("--package", order.apk.package,
                     "Its name (com.example.demo)");
  command.add_option("--version_code", order.apk.version_code, "(1)");
  command.add_option("--version_name", order.apk.version_name, "(1.0)");
  command.add_option("--min_sdk", order.apk.min_sdk, "(23)");
  command.add_option("--target_sdk", order.apk.target_sdk, "(34)");
  command.add_option("--permission", order.apk.permissions,
                     "The full names of those that it asks for");
  command.add_option("--split", order.apk.split,
                     "Make it a split of this name");
  command.add_flag("--needs_splits", order.apk.needs_splits,
                   "It cannot be installed alone");
  command.add_option("--signer", order.apk.signer,
                     "Stands for its key (debug)");
  command.add_option("--abi", order.apk.abi,
                     "Of its native code; the phones take arm64-v8a");
  command.add_option("--megabytes", order.megabytes, "Pad it by this much")
      ->check(CLI::Range(0, 4000));
}

std::vector<std::string> ReadDocuments(const std::string& folder) {
  if (folder.empty()) return {};
  std::vector<std::string> documents;
  const std::filesystem::directory_iterator files(folder);
  for (const std::filesystem::path& path :
       std::set<std::filesystem::path>(begin(files), end(files))) {
    if (path.extension() == ".xml") documents.push_back(ReadWholeFile(path));
  }
  if (documents.empty())
    throw std::runtime_error("there is no .xml file in " + folder);
  return documents;
}

void Simulate(const Settings& settings) {
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  for (const int stop : {SIGINT, SIGTERM, SIGHUP})
    sigaddset(&stop_signals, stop);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  rlimit descriptors;
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);

  Rack::Options options = {.sandbox = !settings.no_sandbox};
  if (!settings.adb_server.empty()) {
    const absl::StatusOr<adb::Endpoint> server =
        adb::ParseEndpoint(settings.adb_server);
    if (!server.ok())
      throw std::runtime_error(std::string(server.status().message()));
    options.server = *server;
  }
  const std::vector<std::string> documents = ReadDocuments(settings.screens);
  Rack rack(options);
  std::cout << "adb_server " << rack.endpoint().ToString() << "\n";
  for (int i = 0; i < settings.phones + settings.iphones; ++i) {
    PhoneOptions kind = settings.phone;
    kind.ios = i >= settings.phones;
    Phone& phone = rack.AddPhone(kind);
    phone.With([&](PhoneState& state) { state.android.documents = documents; });
    for (const std::string& control : settings.controls)
      phone.Control(absl::StrSplit(control, ' '));
    phone.Plug();
    std::cout << (kind.ios ? "wda " + phone.wda() : "phone " + phone.serial())
              << "\n";
  }
  std::cout << "ready" << std::endl;

  const timespec pause = {.tv_nsec = 500'000'000};
  while (sigtimedwait(&stop_signals, nullptr, &pause) < 0) {
    for (const auto& phone : rack.phones()) phone->KeepPlugged();
  }
  for (const auto& phone : rack.phones()) phone->Unplug();
}

}  // namespace
}  // namespace uiwire::sim

int main(int argc, char** argv) {
  CLI::App app("Simulated Android phones behind a real adb server.",
               "uiwire-sim");
  uiwire::sim::Settings settings;
  uiwire::sim::Describe(app, settings);
  uiwire::sim::ApkOrder order;
  uiwire::sim::DescribeApkCommand(app, order);
  CLI11_PARSE(app, argc, argv);
  if (settings.phone.uia2_version == "none")
    settings.phone.uia2_version.clear();
  try {
    app.got_subcommand("apk")
        ? uiwire::sim::WriteApk(order.apk, order.path,
                                order.megabytes * 1'000'000)
        : uiwire::sim::Simulate(settings);
  } catch (const std::exception& error) {
    std::cerr << "uiwire-sim: " << error.what() << "\n";
    return 1;
  }
}
