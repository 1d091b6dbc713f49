#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "adb/transport.h"
#include "service/drivers/android/uiautomator2/apks.h"
#include "service/drivers/driver.h"

namespace uiwire::service {

// Makes the drivers of Android devices on adb, and holds what they share.
// Ownership: must outlive its drivers. Threads: any.
class AndroidDrivers {
 public:
  struct Options {
    // Unspecified is uiautomator2 where it works, and else uiautomator.
    v1::Driver default_driver = v1::DRIVER_UNSPECIFIED;
    std::filesystem::path apk_folder;
  };

  explicit AndroidDrivers(Options options)
      : options_(std::move(options)), apks_(options_.apk_folder) {}

  // The driver connects on first use.
  std::shared_ptr<Driver> Make(const adb::Transport& device);

  const Options& options() const { return options_; }
  absl::Status CheckApks() { return apks_.Load().status(); }

 private:
  const Options options_;
  ApkStore apks_;
  std::mutex mutex_;
  // By device: whether a server that we started may have outlived its link.
  std::map<std::string, std::atomic<bool>> servers_running_;
};

}  // namespace uiwire::service
