#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "service/base/mutex.h"

namespace uiwire::service {

// The pinned release of Appium's UiAutomator2 server. .dev/setup.sh fetches it.
inline constexpr char kUia2Version[] = "10.6.6";
inline constexpr char kUia2Package[] = "io.appium.uiautomator2.server";
inline constexpr char kUia2TestPackage[] = "io.appium.uiautomator2.server.test";

// Reads the two APKs. They are signed with a public key, so only their hashes
// prove where they came from, and the bytes hashed are the bytes installed.
// Threads: any.
class ApkStore {
 public:
  using Apks = std::array<std::string, 2>;

  explicit ApkStore(std::filesystem::path folder)
      : folder_(std::move(folder)) {}

  // Phones that install at the same time share one copy.
  absl::StatusOr<std::shared_ptr<const Apks>> Load();

 private:
  const std::filesystem::path folder_;
  Mutex mutex_;
  std::weak_ptr<const Apks> in_use_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace uiwire::service
