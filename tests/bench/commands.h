// Whole commands, for a bench that has one phone. Each throws if it fails.
#pragma once

#include "tests/bench/scenarios.h"

namespace uiwire::service::bench {

using Arguments = std::vector<std::string>;

inline void RunUiwire(const Bench& bench, Arguments arguments) {
  arguments.insert(arguments.begin(), {"uiwire", "--address", bench.address()});
  MustRun(arguments);
}

inline void RunAdb(Bench& bench, Arguments arguments) {
  arguments.insert(arguments.begin(),
                   {"adb", "-P", std::to_string(bench.rack().endpoint().port)});
  const test::Output run = test::RunProgram(
      arguments, "", {"HOME=" + bench.rack().folder().string()});
  if (run.exit_code != 0) throw std::runtime_error(run.out + run.err);
}

}  // namespace uiwire::service::bench
