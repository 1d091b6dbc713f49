// What running steps as a flow adds, and how a suite scales with phones.

#include <fstream>

#include "absl/strings/str_format.h"
#include "tests/bench/commands.h"

namespace uiwire::service::bench {
namespace {

constexpr char kLoginFlow[] = R"(appId: com.example.demo
---
- launchApp: {clearState: true}
- tapOn: Email
- inputText: ada@example.com
- tapOn: Password
- inputText: correct horse
- tapOn: Remember me
- tapOn: Sign in
- tapOn: Allow
- assertVisible: Welcome
- tapOn: Settings
- tapOn: Bluetooth
- assertVisible: "On"
)";

constexpr char kLoginBatch[] = R"([
  {"act": {"action": {"clear_app": {"package": "com.example.demo"}}}},
  {"act": {"action": {"set_permissions": {"package": "com.example.demo", "grant": ["all"]}}}},
  {"act": {"action": {"open_app": {"package": "com.example.demo", "restart": true}}}},
  {"wait_for": {"settle": "2s"}},
  {"act": {"action": {"tap": {"target": {"locator": "label=Email"}}}}},
  {"wait_for": {"settle": "2s"}},
  {"act": {"action": {"type": {"text": "ada@example.com"}}}},
  {"wait_for": {"settle": "2s"}},
  {"act": {"action": {"tap": {"target": {"locator": "label=Password"}}}}},
  {"wait_for": {"settle": "2s"}},
  {"act": {"action": {"type": {"text": "correct horse"}}}},
  {"wait_for": {"settle": "2s"}},
  {"act": {"action": {"tap": {"target": {"text": "Remember me"}}}}},
  {"wait_for": {"settle": "2s"}},
  {"act": {"action": {"tap": {"target": {"text": "Sign in"}}}}},
  {"wait_for": {"settle": "2s"}},
  {"act": {"action": {"tap": {"target": {"text": "Allow"}}}}},
  {"wait_for": {"settle": "2s"}},
  {"wait_for": {"until": [{"selector": {"text": "Welcome"}}]}},
  {"act": {"action": {"tap": {"target": {"text": "Settings"}}}}},
  {"wait_for": {"settle": "2s"}},
  {"act": {"action": {"tap": {"target": {"text": "Bluetooth"}}}}},
  {"wait_for": {"settle": "2s"}},
  {"wait_for": {"until": [{"selector": {"text": "On"}}]}}
])";

}  // namespace

void Flows() {
  Bench bench("uiautomator2");
  sim::Phone& phone = bench.AddFeedPhone(40ms);
  for (int i = 0; i < 3; ++i) bench.Find(bench.AddFeedPhone(40ms), "");
  const std::filesystem::path folder = bench.rack().folder() / "flows";
  std::filesystem::create_directory(folder);
  for (int i = 0; i < 16; ++i)
    std::ofstream(folder / absl::StrCat(i, ".yaml")) << kLoginFlow;
  std::ofstream(folder / "login.json") << kLoginBatch;
  std::ofstream(folder / "key.txt")
      << "appId: com.example.demo\n---\n- pressKey: Tab\n";
  const auto time = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(),
                     {"uiwire", "--address", bench.address()});
    const Instant start = Now();
    MustRun(arguments);
    return MillisSince(start);
  };

  std::vector<double> flows, batches, finds, starts;
  bench.Find(phone, "");
  for (int run = 0; run < 5; ++run) {
    flows.push_back(
        time({"-s", phone.serial(), "flow", "run", folder / "0.yaml"}));
    batches.push_back(
        time({"-s", phone.serial(), "batch", folder / "login.json"}));
    starts.push_back(
        time({"-s", phone.serial(), "flow", "run", folder / "key.txt"}));
    const Instant start = Now();
    bench.Find(phone, "");
    finds.push_back(MillisSince(start));
  }
  ReportRatio("a flow / the same steps as one batch, 40 ms phone",
              Median(flows), Median(batches), 1.1);
  ReportRatio("a whole run of a one-key flow / a Find", Median(starts),
              Median(finds), 10);
  std::ofstream script(folder / "shared.js");
  for (int i = 0; i < 2000; ++i)
    script << "output.f" << i << " = (a) => `${a}!`.repeat(" << i << ");\n";
  script.close();
  std::vector<double> checks[2];
  for (const bool shares : {false, true}) {
    const std::filesystem::path many = folder / absl::StrCat("check", shares);
    std::filesystem::create_directory(many);
    for (int i = 0; i < 500; ++i)
      std::ofstream(many / absl::StrCat(i, ".yaml"))
          << kLoginFlow << (shares ? "- runScript: ../shared.js\n" : "");
    for (int run = 0; run < 3; ++run)
      checks[shares].push_back(time({"flow", "check", many}));
  }
  ReportRatio("checking 500 flows that share a script / with none",
              Median(checks[1]), Median(checks[0]), 2);
  const double on_four = time({"flow", "run", folder, "--devices", "4"});
  ReportRatio("16 flows on 4 phones / on one", on_four,
              time({"flow", "run", folder}), 0.3);
}

// What is typed into a password field has to be masked in all that follows.
void RandomTexts() {
  const auto type =
      [](int times) {
        Bench bench("agent");
        bench.Find(bench.AddFeedPhone(0s), "warm-up");
        const std::filesystem::path flow = bench.rack().folder() / "flow.yaml";
        std::ofstream(flow)
            << "appId: com.example.demo\n---\n- launchApp: {clearState: true}\n"
            << "- tapOn: Password\n- repeat: {times: " << times
            << ", commands: [inputRandomText]}\n";
        return Timed([&] { RunUiwire(bench, {"flow", "run", flow}); });
      };
  const double few = type(200);
  ReportRatio("a flow of 2,000 inputRandomText / of 200", type(2000), few, 11);
}

}  // namespace uiwire::service::bench
