// Stock adb through a lease, against the same adb used directly.

#include <fstream>
#include <future>

#include "tests/bench/scenarios.h"

namespace uiwire::service::bench {

void AdbThroughALease() {
  Bench bench("agent", {"--allow_adb"});
  const sim::Phone& phone = bench.AddFeedPhone(40ms);
  const sim::Phone& other = bench.AddFeedPhone(40ms);
  const std::filesystem::path folder = bench.rack().folder();
  const sim::Process holder(
      {.argv = {sim::SiblingProgram("uiwire"), "--address", bench.address(),
                "-s", phone.serial(), "lease", "run", "--adb", "--", "sh", "-c",
                "echo $ANDROID_ADB_SERVER_PORT >port; exec sleep 3600"},
       .directory = folder});
  std::string tunnel;
  test::PollUntil(
      [&] { return !(tunnel = sim::ReadWholeFile(folder / "port")).empty(); });
  tunnel.pop_back();
  std::ofstream(folder / "large") << std::string(200 << 20, 'x');

  const auto time = [&](const std::string& port,
                        std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(),
                     {"adb", "-P", port, "-s", phone.serial()});
    const Instant start = Now();
    const test::Output run =
        test::RunProgram(arguments, "", {"HOME=" + folder.string()});
    if (run.exit_code != 0) throw std::runtime_error(run.out + run.err);
    return MillisSince(start);
  };
  const auto compare = [&](const std::string& what, int runs,
                           const std::vector<std::string>& arguments) {
    std::vector<double> ours(runs), direct(runs);
    for (int i = 0; i < runs; ++i) {
      direct[i] = time(std::to_string(bench.rack().endpoint().port), arguments);
      ours[i] = time(tunnel, arguments);
    }
    ReportRatio(what + " through a lease / directly", Median(ours),
                Median(direct), 1.5);
  };
  const std::vector<std::string> push = {"push", folder / "large", "/sdcard"};
  const std::vector<std::string> pull = {"pull", "/sdcard/large", folder / "b"};
  compare("adb shell true", 300, {"shell", "true"});
  compare("adb push of 200 MB", 15, push);
  compare("adb pull of 200 MB", 15, pull);

  const auto find = [&] {
    const Instant start = Now();
    bench.Find(other, "Story 7");
    return MillisSince(start);
  };
  const double alone = Median({find(), find(), find(), find(), find()});
  const std::future<void> load = std::async(std::launch::async, [&] {
    for (int i = 0; i < 8; ++i) time(tunnel, i % 2 == 0 ? push : pull);
  });
  double slowest = alone;
  while (load.wait_for(0s) != std::future_status::ready)
    slowest = std::max(slowest, find());
  Report("ms that a saturated tunnel makes another phone's Find late",
         slowest - alone, Bound::kAtMost, 250);
}

}  // namespace uiwire::service::bench
