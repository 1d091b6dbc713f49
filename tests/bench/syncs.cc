#include "absl/strings/str_format.h"
#include "tests/bench/scenarios.h"

namespace uiwire::service::bench {

void DiskSyncs() {
  constexpr int kCalls = 200;
  const sim::ScratchFolder folder;
  const std::filesystem::path log = folder.path() / "syncs";
  setenv("UIWIRE_SYNC_LOG", log.c_str(), 1);
  setenv("LD_PRELOAD", sim::SiblingProgram("libcount_syncs.so").c_str(), 1);
  Bench bench("uiautomator2");
  unsetenv("LD_PRELOAD");
  sim::Phone& phone = bench.AddFeedPhone(0s);
  bench.Find(phone, "warm-up");

  const auto measure = [&](const std::string& what, double most,
                           const std::function<void(int)>& call) {
    const size_t before = std::filesystem::file_size(log);
    const Instant start = Now();
    for (int i = 0; i < kCalls; ++i) call(i);
    Report(
        "disk syncs for each " + what,
        static_cast<double>(std::filesystem::file_size(log) - before) / kCalls,
        Bound::kAtMost, most,
        absl::StrFormat("%.2f ms a call", MillisSince(start) / kCalls));
  };
  const auto two_presses = [&](const std::string& key) {
    const std::string press =
        "steps { act { action { press { key: 'tab' } } } } ";
    bench
        .Call(&v1::UiService::Stub::Batch,
              test::Proto<v1::BatchRequest>(press + press +
                                            "idempotency_key: '" + key + "'"))
        .value();
  };
  measure("unkeyed read", 0, [&](int) { bench.Find(phone, "News"); });
  measure("unkeyed wait", 0,
          [&](int) { bench.Wait(WaitForText(phone, "News")).value(); });
  measure("unkeyed batch of two inputs", 0, [&](int) { two_presses(""); });
  measure("keyed batch of two inputs", 1,
          [&](int i) { two_presses(std::to_string(i)); });
}

}  // namespace uiwire::service::bench
