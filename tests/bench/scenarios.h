// Each runs the real service on simulated phones, and reports its targets.
#pragma once

#include "tests/bench/report.h"
#include "tests/support/proto.h"
#include "tests/support/rig.h"

namespace uiwire::service::bench {

// latency.cc
void ShellFinds();
void ServerFinds();
void PeerFinds();
void ForwardedFinds();
void NoticingAChange();
void AfterIdleness();

// scale.cc
void SharedWaits();
void Farm();

// syncs.cc
void DiskSyncs();

// growth.cc
void Growth();

// agent.cc
void AgentTargets();
// captures.cc
void Captures();
// transfers.cc
void Transfers();
// interfaces.cc
void Interfaces();
// web.cc
void WebViews();
// flows.cc
void Flows();
void RandomTexts();
// install.cc
void LargeInstall();
// lab.cc
void Lab();
// monitoring.cc
void Monitors();
void Statistics();
// tunnel.cc
void AdbThroughALease();
// isolation.cc
void Isolation();
// soak.cc
void Soak();

// A service whose phones show the 150-node feed. The shells run outside the
// sandbox, whose start-up cost would count against the `adb shell` baseline.
struct Bench : test::Rig {
  explicit Bench(const std::string& driver, std::vector<std::string> flags = {})
      : Rig(/*sandbox=*/false) {
    flags.push_back("--driver=" + driver);
    StartService(flags);
  }

  sim::Phone& AddFeedPhone(Duration capture_time) {
    sim::Phone& phone = AddPhone({.dump_time = capture_time,
                                  .source_time = capture_time,
                                  .runs_agent = true,
                                  .node_time = 5ms,
                                  .uia2_version = "10.6.6"});
    phone.Control({"screen", "feed"});
    return phone;
  }

  // Returns how many elements have this text.
  int Find(const sim::Phone& phone, const std::string& text) {
    v1::FindRequest request;
    request.set_serial(phone.serial());
    request.mutable_selector()->set_text(text);
    return Call(&v1::UiService::Stub::Find, request).value().match_count();
  }
};

inline v1::WaitForRequest WaitForText(const sim::Phone& phone,
                                      const std::string& text) {
  return test::Proto<v1::WaitForRequest>(
      "serial: '" + phone.serial() + "' timeout { seconds: 120 }" +
      "until { selector { text: '" + text + "' } }");
}

// Runs one of our programs, and throws if it fails.
inline void MustRun(std::vector<std::string> argv) {
  argv[0] = sim::SiblingProgram(argv[0]);
  const test::Output run = test::RunProgram(argv);
  if (run.exit_code != 0) throw std::runtime_error(run.out + run.err);
}

inline double MillisSince(Instant start) {
  return std::chrono::duration<double, std::milli>(Now() - start).count();
}

template <typename Run>
double MedianMillis(int count, Run run) {
  std::vector<double> samples(count);
  for (double& sample : samples) sample = run();
  return Median(samples);
}

template <typename Run>
double Timed(Run run) {
  const Instant start = Now();
  run();
  return MillisSince(start);
}

}  // namespace uiwire::service::bench
