// uiwire-bench: runs the scenarios named, or all but the soak.

#include <sys/resource.h>

#include <algorithm>
#include <iostream>

#include "tests/bench/scenarios.h"

int main(int argc, char** argv) {
  namespace bench = uiwire::service::bench;
  const std::vector<std::pair<std::string, void (*)()>> scenarios = {
      {"shell", bench::ShellFinds},
      {"server", bench::ServerFinds},
      {"peers", bench::PeerFinds},
      {"notice", bench::NoticingAChange},
      {"idle", bench::AfterIdleness},
      {"shared", bench::SharedWaits},
      {"syncs", bench::DiskSyncs},
      {"forward", bench::ForwardedFinds},
      {"growth", bench::Growth},
      {"farm", bench::Farm},
      {"isolation", bench::Isolation},
      {"agent", bench::AgentTargets},
      {"flows", bench::Flows},
      {"random", bench::RandomTexts},
      {"captures", bench::Captures},
      {"transfers", bench::Transfers},
      {"interfaces", bench::Interfaces},
      {"web", bench::WebViews},
      {"lab", bench::Lab},
      {"monitors", bench::Monitors},
      {"stats", bench::Statistics},
      {"install", bench::LargeInstall},
      {"adb", bench::AdbThroughALease},
      {"soak", bench::Soak}};
  rlimit descriptors;
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);

  const std::vector<std::string> wanted(argv + 1, argv + argc);
  size_t ran = 0;
  for (const auto& [name, run] : scenarios) {
    if (wanted.empty() ? name == "soak" : std::ranges::count(wanted, name) == 0)
      continue;
    ++ran;
    try {
      run();
    } catch (const std::exception& error) {  // Unwinding stops its programs.
      bench::Report("failures of the scenario " + name, 1,
                    bench::Bound::kAtMost, 0, error.what());
    }
  }
  if (ran >= wanted.size()) return bench::MissedTargets() > 0;
  std::cerr << "The scenarios are:";
  for (const auto& [name, run] : scenarios) std::cerr << " " << name;
  std::cerr << "\n";
  return 2;
}
