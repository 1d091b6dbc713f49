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
inline void WriteOrMoveOn(Journal& journal, const Call& call,
                          std::vector<Journal::Change> changes,
                          Journal::Safety safety, std::function<void()> then) {
  struct Once {
    // Taken out, so that a late write does not keep what it holds.
    std::function<void()> Take() {
      return taken.exchange(true) ? nullptr : std::exchange(then, nullptr);
    }
    std::function<void()> then;
    std::atomic<bool> taken = false;
  };
  const auto once = std::make_shared<Once>();
  once->then = std::move(then);
  Runtime& runtime = *call.runtime;
  const Timer::Handle late =
      runtime.timer.At(runtime.clock.Now() + kLongestWaitForWrite,
                       [&runtime, once, owner = call.owner()] {
                         if (auto next = once->Take())
                           runtime.timeouts.Post(std::move(next), owner);
                       });
  journal.Write(std::move(changes), safety,
                [&runtime, once, late](const absl::Status&) {
                  const auto next = once->Take();
                  if (!next) return;  // A late write may outlive the runtime.
                  runtime.timer.Cancel(late);
                  next();
                });
}

}  // namespace uiwire::service
