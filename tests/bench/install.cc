// What a large install costs the service in memory.
#include "absl/strings/str_format.h"
#include "tests/bench/scenarios.h"
#include "tests/support/etcd.h"
#include "tests/support/usage.h"

namespace uiwire::service::bench {
namespace {

// A node's peak memory in MB so far, one entry for each round.
struct Peaks {
  std::vector<double> one_small;
  std::vector<double> ten_small;
  std::vector<double> large;
};

void InstallOnFreshNodes(Peaks& of_owner, Peaks& of_entry) {
  const test::Etcd etcd;
  const auto flags = [&](const std::string& node) {
    return std::vector<std::string>{"--etcd=" + etcd.endpoints(),
                                    "--node=" + node, "--listen=127.0.0.1:0"};
  };
  Bench owner("uiautomator2", flags("owner"));
  Bench entry("uiautomator2", flags("entry"));
  owner.AddFeedPhone(0s);
  test::PollUntil([&] {
    return entry.Call(&v1::UiService::Stub::Dump, v1::DumpRequest()).ok();
  });
  const std::string apk = owner.rack().folder() / "large.apk";
  const auto install = [&](int times, const std::string& megabytes,
                           std::vector<double> Peaks::*peak) {
    MustRun({"uiwire-sim", "apk", apk, "--megabytes", megabytes});
    for (int i = 0; i < times; ++i) {
      MustRun({"uiwire", "--address", entry.LoggedAfter("listening on "),
               "install", apk});
    }
    (of_owner.*peak).push_back(test::PeakMegabytes(owner.service_pid()));
    (of_entry.*peak).push_back(test::PeakMegabytes(entry.service_pid()));
  };
  install(1, "50", &Peaks::one_small);
  install(9, "50", &Peaks::ten_small);
  install(1, "500", &Peaks::large);
}

void ReportGrowth(const std::string& node, const Peaks& peaks) {
  const double small = Median(peaks.ten_small);
  const double large = Median(peaks.large);
  Report("peak memory for an APK of 500 MB / ten of 50 MB, on " + node,
         large / small, Bound::kAtMost, 1.5,
         absl::StrFormat("%.0f MB, %.0f MB; %.0f MB after the first", large,
                         small, Median(peaks.one_small)));
}

}  // namespace

void LargeInstall() {
  // gRPC widens its window by chance timings, and the peak follows the widest.
  // So both sides send as many bytes, and only the size of an APK differs.
  constexpr int kRounds = 5;
  Peaks owner;
  Peaks entry;
  for (int i = 0; i < kRounds; ++i) InstallOnFreshNodes(owner, entry);
  ReportGrowth("the phone's node", owner);
  ReportGrowth("the node that forwards", entry);
}

}  // namespace uiwire::service::bench
