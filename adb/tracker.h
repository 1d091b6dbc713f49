#pragma once

#include <functional>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "adb/device_list.h"
#include "adb/endpoint.h"
#include "adb/socket.h"

namespace uiwire::adb {

using DeviceList = absl::StatusOr<std::vector<ListedDevice>>;

// Follows one adb server's device list, reconnecting for as long as it lives.
// Threads: `on_list` runs on the tracker's own thread, with each whole list,
// or with an error when the server cannot be reached.
class Tracker {
 public:
  Tracker(Endpoint server, std::function<void(const DeviceList&)> on_list);
  ~Tracker();

 private:
  // Reports lists until the connection fails.
  absl::Status Follow();

  const Endpoint server_;
  const std::function<void(const DeviceList&)> on_list_;
  Interrupt stop_;
  std::thread thread_;
};

}  // namespace uiwire::adb
