// Parse and query, with no I/O, on the demo app's feed.

#include <benchmark/benchmark.h>

#include <map>

#include "absl/strings/str_format.h"
#include "service/base/memory.h"
#include "service/query/refs.h"
#include "service/query/screen_map.h"
#include "service/query/selector.h"
#include "tests/bench/report.h"
#include "tests/sim/demo_app.h"
#include "tests/support/proto.h"

namespace uiwire::service::bench {
namespace {

// The arguments are the number of nodes, and the dialect.
std::string FeedXml(const benchmark::State& state) {
  sim::DemoApp app;
  app.Show("feed");
  app.feed_nodes = state.range(0);
  return sim::RenderXml(app.Build(),
                        {.dialect = static_cast<sim::Dialect>(state.range(1))});
}

Selector Compile(const std::string& text) {
  return Selector::Compile(test::Proto<v1::Selector>(text), "selector").value();
}

void ParseAndQuery(benchmark::State& state) {
  const std::string xml = FeedXml(state);
  const Selector selector = Compile("text: 'Story 7' class_name: 'TextView'");
  for (auto _ : state) {
    if (selector.Match(Scene(Screen::Parse(xml).value()))->nodes.size() != 1) {
      state.SkipWithError("wrong answer");
    }
  }
}

// A new scene each time, so that no index is reused.
void Map(benchmark::State& state) {
  const ScreenPtr screen = Screen::Parse(FeedXml(state)).value();
  for (auto _ : state) {
    v1::MapResponse map;
    FillMap(Scene(screen, std::make_shared<RefTable>(20'000)), map);
    benchmark::DoNotOptimize(map);
  }
}

void Positional(benchmark::State& state) {
  const ScreenPtr screen = Screen::Parse(FeedXml(state)).value();
  const Selector selector = Compile(
      "class_name: 'Button' right_of { resource_id: 'headline' } below { "
      "class_name: 'Button' }");
  for (auto _ : state) benchmark::DoNotOptimize(selector.Match(Scene(screen)));
}

BENCHMARK(ParseAndQuery)->ArgsProduct({{150, 1500}, {0, 1}});
BENCHMARK(Map)->ArgsProduct({{150, 1500}, {0}});
BENCHMARK(Positional)->ArgsProduct({{150, 1500}, {0}});

class Collector : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs)
      micros_[run.benchmark_name()].push_back(run.GetAdjustedCPUTime() / 1e3);
  }

  void Compare(const std::string& what, const std::string& ours,
               const std::string& base, double most) {
    const double a = Median(micros_[ours]);
    const double b = Median(micros_[base]);
    Report(what, a / b, Bound::kAtMost, most,
           absl::StrFormat("%.0f us, %.0f us", a, b));
  }

  void Show(const std::string& what, const std::string& name) {
    Note(what, absl::StrFormat("%.0f us", Median(micros_[name])));
  }

 private:
  std::map<std::string, std::vector<double>> micros_;
};

}  // namespace
}  // namespace uiwire::service::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  uiwire::service::KeepScreenSizedBuffers();  // As the service does.
  uiwire::service::bench::Collector results;
  benchmark::RunSpecifiedBenchmarks(&results);
  for (const std::string nodes : {"150", "1500"}) {
    for (const auto& [dialect, name] :
         {std::pair("/0", "uiautomator"), {"/1", "uiautomator2"}}) {
      results.Show(
          absl::StrFormat("parse and query, %s nodes, %s", nodes, name),
          "ParseAndQuery/" + nodes + dialect);
    }
  }
  results.Compare("Map, 1500 nodes / 150", "Map/1500/0", "Map/150/0", 15);
  results.Compare("positional selector, 1500 nodes / 150", "Positional/1500/0",
                  "Positional/150/0", 15);
  return uiwire::service::bench::MissedTargets() > 0;
}
