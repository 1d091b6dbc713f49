#include <atomic>
#include <random>
#include <thread>

#include "absl/strings/str_format.h"
#include "tests/bench/report.h"
#include "tests/bench/scenarios.h"
#include "tests/support/usage.h"

namespace uiwire::service::bench {
namespace {

struct Footprint {
  double megabytes, threads, descriptors;
};

// Callers of every kind, clients killed in mid-wait, and phones pulled out.
// Returns how many calls were made.
int Churn(Bench& bench, Duration length) {
  const auto& phones = bench.rack().phones();
  std::atomic<int> calls = 0;
  const auto repeat = [&, end = Now() + length](int seed, auto work) {
    return std::jthread([&, end, seed, work] {
      for (std::mt19937 random(seed); Now() < end; ++calls) {
        work(*phones[random() % phones.size()], random() % 300 * 1ms);
      }
    });
  };
  {
    const auto reader = repeat(1, [&](sim::Phone& phone, Duration pause) {
      phone.Control({"banner", absl::StrCat(calls.load())});
      v1::WaitForRequest wait = WaitForText(phone, "never");
      *wait.mutable_timeout() = ToProto(pause + 1ms);
      bench.Wait(wait).IgnoreError();
      const std::string serial = "serial: '" + phone.serial() + "'";
      bench.Call(&v1::UiService::Stub::Map, test::Proto<v1::MapRequest>(serial))
          .IgnoreError();
    });
    const auto acting = repeat(2, [&](sim::Phone& phone, Duration pause) {
      bench
          .Call(&v1::UiService::Stub::Batch,
                test::Proto<v1::BatchRequest>(absl::StrFormat(
                    "serial: '%s' idempotency_key: '%d' steps { act { action { "
                    "press { key: 'volume_up' } } } } steps { dump {} }",
                    phone.serial(), Now().time_since_epoch().count())))
          .IgnoreError();
      std::this_thread::sleep_for(pause / 4);
    });
    const auto vanisher = repeat(3, [&](sim::Phone& phone, Duration pause) {
      const std::string cli = sim::SiblingProgram("uiwire");
      const sim::Process waiter(
          {.argv = {cli, "--address", bench.address(), "-s", phone.serial(),
                    "wait", "text=never"}});
      const sim::Process watcher(
          {.argv = {cli, "--address", bench.address(), "monitor"}});
      std::this_thread::sleep_for(pause * 3);
    });
    const auto puller = repeat(4, [&](sim::Phone& phone, Duration pause) {
      phone.Unplug();
      std::this_thread::sleep_for(pause);
      phone.Plug();
      std::this_thread::sleep_for(pause * 10);
    });
  }
  return calls;
}

// With every phone connected, once idle threads have ended.
Footprint AtRest(Bench& bench) {
  for (const auto& phone : bench.rack().phones()) {
    phone->KeepPlugged();
    bench.AwaitState(*phone, v1::DEVICE_STATE_ONLINE);
    bench.Find(*phone, "warm-up");
  }
  std::this_thread::sleep_for(40s);
  const pid_t service = bench.service_pid();
  return {test::StatusOfProcess(service, "VmRSS") / 1000,
          test::StatusOfProcess(service, "Threads"),
          static_cast<double>(test::OpenDescriptors(service))};
}

}  // namespace

void Soak() {
  // Finished tasks and refs are kept up to limits, which the warm-up must
  // reach.
  Bench bench("uiautomator2",
              {"--task_retention_bytes=1000000", "--max_refs=200"});
  for (int i = 0; i < 8; ++i) bench.AddFeedPhone(20ms);
  Churn(bench, 1min);
  const Footprint before = AtRest(bench);
  const int rounds = Churn(bench, 10min);
  const Footprint after = AtRest(bench);
  Note("rounds of calls, kills and unplugging in 10 minutes",
       absl::StrCat(rounds));
  Report(
      "memory after the soak / before", after.megabytes / before.megabytes,
      Bound::kAtMost, 1.15,
      absl::StrFormat("%.1f MB, %.1f MB", after.megabytes, before.megabytes));
  Report("threads gained", after.threads - before.threads, Bound::kAtMost, 0,
         absl::StrCat("from ", before.threads));
  Report("descriptors gained", after.descriptors - before.descriptors,
         Bound::kAtMost, 0, absl::StrCat("from ", before.descriptors));
  Report("exit status", bench.StopService(), Bound::kAtMost, 0);
}

}  // namespace uiwire::service::bench
