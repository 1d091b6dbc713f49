#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "service/calls/call.h"
#include "service/storage/journal.h"

namespace uiwire::service {

// A slow disk makes a call late by no more than this.
inline constexpr Duration kLongestWaitForWrite = 100ms;

// Runs `then` once: when the write has ended, or has taken too long. A write
// that is late is still made.
inline void WriteOrMoveOn(Journal& journal, Runtime& runtime,
                          std::vector<Journal::Change> changes,
                          Journal::Safety safety, std::function<void()> then) {
  struct Once {
    std::function<void()> then;
    std::atomic<bool> ran = false;
  };
  const auto once = std::make_shared<Once>();
  once->then = std::move(then);
  const auto run = [once] {
    // Taken out, so that a late write does not keep what it holds.
    if (!once->ran.exchange(true)) std::exchange(once->then, nullptr)();
  };
  const Timer::Handle late =
      runtime.timer.At(runtime.clock.Now() + kLongestWaitForWrite, run);
  journal.Write(std::move(changes), safety,
                [&runtime, late, run](const absl::Status&) {
                  runtime.timer.Cancel(late);
                  run();
                });
}

}  // namespace uiwire::service
