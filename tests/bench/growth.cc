#include "absl/strings/str_format.h"
#include "tests/bench/report.h"
#include "tests/bench/scenarios.h"
#include "tests/support/usage.h"

namespace uiwire::service::bench {
namespace {

struct SizeCost {
  double millis;
  double megabytes;
};

// A Dump with nodes and a Map, of a new document each time.
SizeCost CostOfScreen(int nodes) {
  Bench bench("uiautomator2");
  sim::Phone& phone = bench.AddFeedPhone(0s);
  const auto show = [&](int size) {
    phone.With(
        [&](sim::PhoneState& state) { state.android.app.feed_nodes = size; });
    phone.Control({"banner", absl::StrCat(Now().time_since_epoch().count())});
  };
  const auto read = [&] {
    bench
        .Call(&v1::UiService::Stub::Dump,
              test::Proto<v1::DumpRequest>(
                  "include_nodes: true max_reply_bytes: 99000000"))
        .value();
    bench.Call(&v1::UiService::Stub::Map, v1::MapRequest()).value();
  };
  show(10);
  read();
  const double idle = test::PeakMegabytes(bench.service_pid());
  std::vector<double> samples;
  for (int i = 0; i < 31; ++i) {
    show(nodes);
    const Instant start = Now();
    read();
    samples.push_back(MillisSince(start));
  }
  return {Median(samples), test::PeakMegabytes(bench.service_pid()) - idle};
}

}  // namespace

void Growth() {
  const SizeCost usual = CostOfScreen(150);
  const SizeCost large = CostOfScreen(1500);
  Report("time of Dump and Map, 1500 nodes / 150", large.millis / usual.millis,
         Bound::kAtMost, 10,
         absl::StrFormat("%.1f ms, %.1f ms", large.millis, usual.millis));
  Report("memory that they add, 1500 nodes / 150",
         large.megabytes / usual.megabytes, Bound::kAtMost, 10,
         absl::StrFormat("%.1f MB, %.1f MB", large.megabytes, usual.megabytes));
}

}  // namespace uiwire::service::bench
