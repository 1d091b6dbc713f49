#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "adb/endpoint.h"
#include "adb/socket.h"

namespace uiwire::adb {

// What a device advertises, which stays the same for as long as its link does.
using FeatureCache = std::atomic<std::shared_ptr<const std::string>>;

// The way to one device. Every other part of this library builds on Open().
// Threads: immutable, so any.
struct Transport {
  Endpoint server;
  std::string serial;
  // Set only to tell apart devices that share a serial: ids are reused when
  // the server restarts, so they make worse names.
  uint64_t id = 0;
  // Borrowed by every socket opened. May be null.
  const Interrupt* interrupt = nullptr;
  // If set, the features are asked for once. It must not outlive the link.
  std::shared_ptr<FeatureCache> features;

  // Opens a device service, such as `exec:ls` or `tcp:6790`. An error after
  // the request left for the device is marked MayHaveRun.
  absl::StatusOr<Socket> Open(absl::string_view service,
                              Deadline deadline) const;

  // A stream with no service yet. It ends when the device's link does.
  absl::StatusOr<Socket> Select(Deadline deadline) const;

  // With commas between.
  absl::StatusOr<std::string> Features(Deadline deadline) const;
  // Whether the device advertises `feature`, such as `shell_v2`.
  absl::StatusOr<bool> HasFeature(absl::string_view feature,
                                  Deadline deadline) const;
};

}  // namespace uiwire::adb
