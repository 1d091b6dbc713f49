#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "adb/transport.h"
#include "service/base/mutex.h"
#include "service/drivers/android/uiautomator2/apks.h"
#include "service/drivers/device_connection.h"
#include "service/drivers/device_server.h"

namespace uiwire::service {

// Makes the connections to Android devices on adb, and holds what they share.
// Ownership: must outlive them. Threads: any.
class AndroidDrivers {
 public:
  struct Options {
    // Unspecified is the agent, and then uiautomator.
    v1::Driver default_driver = v1::DRIVER_UNSPECIFIED;
    std::filesystem::path apk_folder;
  };

  explicit AndroidDrivers(Options options)
      : options_(std::move(options)), apks_(options_.apk_folder) {}

  // The adb server at that address.
  DeviceServer ServerAt(const adb::Endpoint& server);

  // GetServiceInfo's part about drivers. It reads the APKs.
  v1::GetServiceInfoResponse DescribeSetup();

 private:
  // Nothing is opened until it is first used.
  std::shared_ptr<DeviceConnection> Connect(const adb::Transport& device);

  const Options options_;
  ApkStore apks_;
  Mutex mutex_;
  // By device: whether a server that we started may have outlived its link.
  std::map<std::string, std::atomic<bool>> servers_running_
      ABSL_GUARDED_BY(mutex_);
};

}  // namespace uiwire::service
