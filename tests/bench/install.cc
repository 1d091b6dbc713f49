// What a large install costs the service in memory.
#include "absl/strings/str_format.h"
#include "tests/bench/scenarios.h"
#include "tests/support/etcd.h"
#include "tests/support/usage.h"

namespace uiwire::service::bench {

void LargeInstall() {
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
  const auto install = [&](const std::string& megabytes) {
    MustRun({"uiwire-sim", "apk", apk, "--megabytes", megabytes});
    MustRun({"uiwire", "--address", entry.LoggedAfter("listening on "),
             "install", apk});
    return std::pair(test::PeakMegabytes(owner.service_pid()),
                     test::PeakMegabytes(entry.service_pid()));
  };
  const auto small = install("50");
  const auto large = install("500");
  const auto report = [](const std::string& node, double before, double after) {
    Report("peak memory for an APK of 500 MB / one of 50 MB, on " + node,
           after / before, Bound::kAtMost, 1.5,
           absl::StrFormat("%.0f MB, %.0f MB", after, before));
  };
  report("the phone's node", small.first, large.first);
  report("the node that forwards", small.second, large.second);
}

}  // namespace uiwire::service::bench
