#include "service/flags.h"

#include <arpa/inet.h>
#include <pwd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/reflection.h"
#include "absl/strings/match.h"
#include "absl/time/time.h"

ABSL_FLAG(std::string, listen, "127.0.0.1:50051",
          "HOST:PORT or unix:PATH to serve on.");
ABSL_FLAG(bool, insecure, false,
          "Allow --listen beyond this host. Anyone who reaches it controls the "
          "phones.");
ABSL_FLAG(
    std::vector<std::string>, adb_server, {},
    "The adb servers, as HOST:PORT[,...]. Unset: as the adb client finds its "
    "own, which is started if it is local and not running.");
ABSL_FLAG(std::string, driver, "auto",
          "The default driver: uiautomator2, uiautomator, or auto, which is "
          "the first of those that works.");
ABSL_FLAG(std::string, uiautomator2_apks, "",
          "The folder with the UiAutomator2 APKs. Unset: ../share/uiwire/apks "
          "from this program.");
ABSL_FLAG(absl::Duration, uiautomator2_idle_stop, absl::Minutes(5),
          "Stop a phone's UiAutomator2 server after this long without use.");
ABSL_FLAG(uint32_t, max_open_calls, uiwire::EngineOptions().max_open_calls,
          "The most calls in progress at once.");
ABSL_FLAG(uint32_t, max_queued_actions,
          uiwire::EngineOptions().max_queued_actions,
          "The most actions and batches waiting for one device.");
ABSL_FLAG(uint32_t, max_refs, uiwire::EngineOptions().max_refs,
          "The most refs remembered for one device.");
ABSL_FLAG(uint32_t, max_watch_backlog,
          uiwire::EngineOptions().max_watch_backlog,
          "The most events that a watcher may fall behind.");
ABSL_FLAG(std::string, state_dir, "",
          "The folder for keys, leases and tasks. Unset: uiwire under "
          "XDG_STATE_HOME, or else under ~/.local/state.");
ABSL_FLAG(absl::Duration, task_retention,
          absl::FromChrono(uiwire::EngineOptions().retention.age),
          "How long finished tasks are kept.");
ABSL_FLAG(uint32_t, task_retention_bytes,
          uiwire::EngineOptions().retention.bytes,
          "The most that finished tasks may take, in memory and on disk.");
ABSL_FLAG(bool, require_idempotency_key, false,
          "Refuse actions, batches that act, and leases without a key.");

namespace uiwire {
namespace {

// Abseil's own help lists source paths and gRPC's flags, and exits with 1.
void PrintHelp() {
  std::cout << "uiwired reads and drives mobile screens over gRPC.\n\n"
               "Usage: uiwired [--FLAG=VALUE ...]\n";
  const auto all = absl::GetAllFlags();
  for (const auto& [name, flag] : std::map(all.begin(), all.end())) {
    if (!absl::EndsWith(flag->Filename(), "service/flags.cc")) continue;
    std::cout << "\n  --" << name << "=" << flag->DefaultValue() << "\n      "
              << flag->Help() << "\n";
  }
}

absl::Status BadFlag(absl::string_view flag, absl::string_view problem) {
  return absl::InvalidArgumentError(absl::StrCat("--", flag, ": ", problem));
}

absl::StatusOr<Duration> ReadDuration(const absl::Flag<absl::Duration>& flag) {
  const absl::Duration value = absl::GetFlag(flag);
  if (value <= absl::ZeroDuration() || value > absl::Hours(24 * 365)) {
    return BadFlag(absl::GetFlagReflectionHandle(flag).Name(),
                   "must be over 0s and at most a year");
  }
  return absl::ToChronoNanoseconds(value);
}

bool IsOnThisHostOnly(const std::string& listen) {
  const std::string host = listen.substr(0, listen.rfind(':'));
  in_addr address;
  return absl::StartsWith(listen, "unix:") || host == "localhost" ||
         host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 &&
          ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

absl::Status ReadAdbServers(Config& config) {
  for (const std::string& text : absl::GetFlag(FLAGS_adb_server)) {
    const absl::StatusOr<adb::Endpoint> server = adb::ParseEndpoint(text);
    if (!server.ok()) return BadFlag("adb_server", server.status().message());
    if (std::ranges::count(config.adb_servers, *server) > 0) {
      return BadFlag("adb_server", text + " is given twice");
    }
    config.adb_servers.push_back(*server);
  }
  if (!config.adb_servers.empty()) return absl::OkStatus();
  const absl::StatusOr<adb::Endpoint> server = adb::EndpointFromEnvironment();
  if (!server.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat("ADB_SERVER_SOCKET or ANDROID_ADB_SERVER_PORT: ",
                     server.status().message()));
  }
  config.adb_servers = {*server};
  config.adb_server_is_default = true;
  return absl::OkStatus();
}

absl::Status ReadDriverFlags(Config& config) {
  const std::string driver = absl::GetFlag(FLAGS_driver);
  if (driver == "uiautomator") {
    config.android.default_driver = v1::DRIVER_UIAUTOMATOR;
  } else if (driver == "uiautomator2") {
    config.android.default_driver = v1::DRIVER_UIAUTOMATOR2;
  } else if (driver != "auto") {
    return BadFlag("driver", "must be auto, uiautomator or uiautomator2");
  }
  std::filesystem::path& apks = config.android.apk_folder;
  apks = absl::GetFlag(FLAGS_uiautomator2_apks);
  if (apks.empty()) {
    apks = std::filesystem::read_symlink("/proc/self/exe")
               .parent_path()
               .parent_path() /
           "share/uiwire/apks";
  }
  ASSIGN_OR_RETURN(config.rest_after,
                   ReadDuration(FLAGS_uiautomator2_idle_stop));
  return absl::OkStatus();
}

absl::Status ReadStateFlags(Config& config) {
  config.engine.require_idempotency_key =
      absl::GetFlag(FLAGS_require_idempotency_key);
  ASSIGN_OR_RETURN(config.engine.retention.age,
                   ReadDuration(FLAGS_task_retention));
  config.state_dir = absl::GetFlag(FLAGS_state_dir);
  for (const auto& [variable, below] : {std::pair("XDG_STATE_HOME", "uiwire"),
                                        {"HOME", ".local/state/uiwire"}}) {
    const char* base = std::getenv(variable);
    if (config.state_dir.empty() && base != nullptr && *base != '\0') {
      config.state_dir = std::filesystem::path(base) / below;
    }
  }
  if (!config.state_dir.empty()) return absl::OkStatus();
  const passwd* user = getpwuid(getuid());
  if (user == nullptr)
    return BadFlag("state_dir", "is needed, since HOME is not set");
  config.state_dir =
      std::filesystem::path(user->pw_dir) / ".local/state/uiwire";
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Config> ParseFlags(int argc, char** argv) {
  for (const absl::string_view argument :
       std::vector<const char*>(argv + 1, argv + argc)) {
    if (argument == "--help" || argument == "-h") {
      PrintHelp();
      std::exit(0);
    }
    if (argument == "--version") {
      std::cout << "uiwired " UIWIRE_VERSION "\n";
      std::exit(0);
    }
  }
  if (const std::vector<char*> rest = absl::ParseCommandLine(argc, argv);
      rest.size() > 1) {
    return absl::InvalidArgumentError(absl::StrCat(
        "unexpected argument `", rest[1], "`; see uiwired --help"));
  }
  Config config;
  config.listen = absl::GetFlag(FLAGS_listen);
  if (!IsOnThisHostOnly(config.listen) && !absl::GetFlag(FLAGS_insecure)) {
    return BadFlag(
        "listen",
        config.listen +
            " is not loopback or unix:PATH, and the service has no TLS or "
            "authentication. Pass --insecure to listen there anyway.");
  }
  RETURN_IF_ERROR(ReadAdbServers(config));
  RETURN_IF_ERROR(ReadDriverFlags(config));
  RETURN_IF_ERROR(ReadStateFlags(config));
  for (const auto& [flag, limit] :
       {std::pair(&FLAGS_max_open_calls, &config.engine.max_open_calls),
        {&FLAGS_max_queued_actions, &config.engine.max_queued_actions},
        {&FLAGS_max_refs, &config.engine.max_refs},
        {&FLAGS_max_watch_backlog, &config.engine.max_watch_backlog},
        {&FLAGS_task_retention_bytes, &config.engine.retention.bytes}}) {
    *limit = absl::GetFlag(*flag);
    if (*limit == 0) {
      return BadFlag(absl::GetFlagReflectionHandle(*flag).Name(),
                     "must be at least 1");
    }
  }
  return config;
}

}  // namespace uiwire
