// Each everyday job through gRPC and through the CLI, against the least that
// the phone can be asked for the same thing.

#include <fstream>
#include <thread>

#include "tests/bench/bare_agent.h"
#include "tests/bench/commands.h"

namespace uiwire::service::bench {
namespace {

using Job = std::function<void()>;
using Ui = v1::UiService::Stub;

// A gap that is wider needs mending, or a reason in the docs.
constexpr double kWidestGap = 2;

template <typename Stub, typename Request, typename Response>
Job Rpc(Bench& bench,
        grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                     Response*),
        const std::string& request) {
  return [&bench, method, parsed = test::Proto<Request>(request)] {
    bench.Call(method, parsed).value();
  };
}

// They take turns, so that a busy moment slows them all. `prepare` is not
// timed.
std::vector<double> Medians(
    int runs, const std::vector<Job>& jobs, const Job& prepare = [] {}) {
  std::vector<std::vector<double>> times(jobs.size());
  for (int run = 0; run < runs; ++run) {
    for (size_t i = 0; i < jobs.size(); ++i) {
      prepare();
      times[i].push_back(Timed(jobs[i]));
    }
  }
  std::vector<double> medians;
  std::ranges::transform(times, std::back_inserter(medians), Median);
  return medians;
}

void CompareScreenJobs(int nodes) {
  Bench bench("agent");
  sim::Phone& phone = bench.AddFeedPhone(40ms);
  phone.With(
      [&](sim::PhoneState& state) { state.android.app.feed_nodes = nodes; });
  bench.Find(phone, "warm-up");
  BareAgentClient bare(bench, phone);
  const auto change = [&] {
    phone.Control({"banner", absl::StrCat(Now().time_since_epoch().count())});
    // A tap waits for the frames that follow the last one.
    std::this_thread::sleep_for(100ms);
  };
  const auto compare = [&](const Arguments& command, const Job& rpc,
                           const Job& least) {
    const std::vector<double> times =
        Medians(11, {rpc, [&] { RunUiwire(bench, command); }, least}, change);
    const std::string job = absl::StrCat(command[0], " on ", nodes, " nodes");
    ReportRatio(job + ", gRPC / the bare agent", times[0], times[2],
                kWidestGap);
    ReportRatio(job + ", CLI / gRPC", times[1], times[0], kWidestGap);
  };
  const Job read = [&] { bare.Read(); };
  compare({"dump"}, Rpc(bench, &Ui::Dump, "max_reply_bytes: 99000000"), read);
  compare({"find", "text=Story 2"},
          Rpc(bench, &Ui::Find, "selector { text: 'Story 2' }"), read);
  compare({"map"}, Rpc(bench, &Ui::Map, ""), read);
  compare(
      {"wait", "text=Story 2"},
      [&] { bench.Wait(WaitForText(phone, "Story 2")).value(); }, read);
  compare({"tap", "text=Story 1"},
          Rpc(bench, &Ui::Act, "action { tap { target { text: 'Story 1' } } }"),
          [&] { bare.Tap("Story 1"); });
}

void CompareDeviceJobs() {
  Bench bench("agent", {"--file_roots=/sdcard/Download"});
  sim::Phone& phone = bench.AddFeedPhone(0s);
  const std::filesystem::path there = phone.home().root / "sdcard/Download";
  const std::string here = bench.rack().folder() / "copy";
  std::filesystem::create_directories(there / "many");
  for (int i = 0; i < 2000; ++i)
    std::ofstream(there / "many" / absl::StrCat(i)) << i;
  std::ofstream(there / "small") << "small";
  std::ofstream(there / "text") << std::string(2 << 20, 'x');
  std::ofstream(there / "large") << std::string(200 << 20, 'x');
  phone.Control({"log", "GET /api/items?page=2 took 12 ms", "40000"});

  const auto times = [&](const Arguments& ours, const Arguments& direct) {
    return Medians(
        7, {[&] { RunUiwire(bench, ours); }, [&] { RunAdb(bench, direct); }});
  };
  const auto compare = [&](const std::string& job, const Arguments& ours,
                           const Arguments& direct, double most = kWidestGap) {
    const std::vector<double> both = times(ours, direct);
    ReportRatio(job + " / adb", both[0], both[1], most);
  };
  compare("files list of 2,000", {"files", "list", "/sdcard/Download/many"},
          {"shell", "ls -l /sdcard/Download/many"});
  compare("files read of 2 MB", {"files", "read", "/sdcard/Download/text"},
          {"exec-out", "cat /sdcard/Download/text"});
  compare("files pull of 200 MB",
          {"files", "pull", "/sdcard/Download/large", here},
          {"pull", "/sdcard/Download/large", here});

  // adb only copies the lines, which uiwire parses, masks and formats.
  compare("logs of 40,000 lines", {"logs", "--no-follow"}, {"logcat", "-d"}, 4);

  // On a phone that takes no time, these are the CLI's start and the read-back.
  const auto compare_small = [&](const std::string& job, const Arguments& ours,
                                 const Arguments& direct) {
    compare(job, ours, direct, 5);
  };
  compare_small("devices", {"devices"}, {"devices", "-l"});
  compare_small("apps", {"apps"}, {"shell", "pm list packages -3"});
  compare_small("state battery", {"state", "battery"},
                {"shell", "dumpsys battery"});
  compare_small("files pull of 5 bytes",
                {"files", "pull", "/sdcard/Download/small", here},
                {"pull", "/sdcard/Download/small", here});
  compare_small("files push of 5 bytes",
                {"files", "push", here, "/sdcard/Download/a"},
                {"push", here, "/sdcard/Download/b"});
  compare_small("press", {"press", "tab"}, {"shell", "input keyevent 61"});
  compare_small("dark-mode", {"dark-mode", "on"},
                {"shell", "cmd uimode night yes"});
  compare_small("open", {"open", "com.example.demo"},
                {"shell", "am start -W -n com.example.demo/.MainActivity"});
  compare_small("stop", {"stop", "com.example.demo"},
                {"shell", "am force-stop com.example.demo"});
}

}  // namespace

void Interfaces() {
  CompareScreenJobs(150);
  CompareScreenJobs(15'000);
  CompareDeviceJobs();
}

}  // namespace uiwire::service::bench
