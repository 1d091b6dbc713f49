// The CLI's commands that move bytes, each against the same job with adb.

#include <cmath>
#include <fstream>
#include <future>

#include "tests/bench/commands.h"

namespace uiwire::service::bench {

void Transfers() {
  Bench bench("agent", {"--file_roots=/sdcard/Download"});
  sim::Phone& phone = bench.AddFeedPhone(0s);
  bench.Find(phone, "warm-up");
  const std::filesystem::path folder = bench.rack().folder();
  const auto uiwire = [&](const Arguments& arguments) {
    return Timed([&] { RunUiwire(bench, arguments); });
  };
  const auto compare = [&](const std::string& what, int runs, double most,
                           const Arguments& ours, const Arguments& direct) {
    std::vector<double> times[2];
    for (int i = 0; i < runs; ++i) {
      // To replace a file would time this machine's disk.
      for (const char* pushed : {"a", "b"})
        std::filesystem::remove(phone.home().root / "sdcard/Download" / pushed);
      times[0].push_back(uiwire(ours));
      times[1].push_back(Timed([&] { RunAdb(bench, direct); }));
    }
    ReportRatio(what, Median(times[0]), Median(times[1]), most);
  };

  Note(
      "the start of the CLI, which is in each of its times",
      absl::StrCat(std::lround(MedianMillis(21,
                                            [&] {
                                              return uiwire({"find", "--help"});
                                            })),
                   " ms"));
  const std::string large = folder / "large";
  std::ofstream(large) << std::string(200 << 20, 'x');
  compare("files push of 200 MB / adb push", 15, 1.3,
          {"files", "push", large, "/sdcard/Download/a"},
          {"push", large, "/sdcard/Download/b"});
  for (const auto& [megabytes, runs, most] :
       {std::tuple("1", 101, 1.5), {"100", 11, 1.2}}) {
    const std::string apk = folder / "app.apk";
    MustRun({"uiwire-sim", "apk", apk, "--megabytes", megabytes});
    compare(absl::StrCat("install of ", megabytes, " MB / adb install"), runs,
            most, {"install", apk}, {"install", "-r", apk});
  }
  compare("screenshot / adb exec-out screencap -p", 101, 1.2,
          {"screenshot", "-"}, {"exec-out", "screencap", "-p"});
  const std::filesystem::path many = phone.home().root / "sdcard/Download/many";
  std::filesystem::create_directories(many);
  for (int i = 0; i < 2000; ++i)
    std::ofstream(many / absl::StrCat(i, ".txt"))
        << std::string(900, 'a') << "\nline " << i << "\n";
  compare("files search of 2,000 files / grep -r on the phone", 21, 2,
          {"files", "search", "line 1999", "/sdcard/Download/many"},
          {"shell", "grep -r 'line 1999' /sdcard/Download/many"});

  phone.Control(
      {"log",
       "GET /api/items?page=2&user=someone took 12 ms, and the value was fine",
       "5000"});
  const auto watch = [&] {
    return Timed([&] {
      std::vector<std::future<double>> watchers(20);
      for (auto& watcher : watchers)
        watcher = std::async(std::launch::async, uiwire,
                             Arguments{"logs", "--no-follow"});
      for (auto& watcher : watchers) watcher.get();
    });
  };
  const double before = MedianMillis(7, watch);
  phone.Control({"screen", "login"});
  for (int i = 0; i < 35; ++i)
    uiwire({"fill", "testid=email", absl::StrCat("user", i, "@example.com")});
  ReportRatio("20 log watchers after 35 fills / before any",
              MedianMillis(7, watch), before, 1.5);
}

}  // namespace uiwire::service::bench
