#include "service/drivers/android/uiautomator2/apks.h"

#include <fstream>

#include "service/base/digest.h"
#include "service/base/error.h"

namespace uiwire::service {
namespace {

struct PinnedFile {
  const char* name;
  size_t size;
  const char* sha256;
};

constexpr PinnedFile kPinnedFiles[] = {
    {"appium-uiautomator2-server-v10.6.6.apk", 17'968'807,
     "8ff760a2a86b487f53090fbdcd5b0360e67d02bb811887d527a9557b0d59c80d"},
    {"appium-uiautomator2-server-debug-androidTest.apk", 197'183,
     "e6f729287d72351388fd66597c35b69988b9091a7011954bf92a55d416cb1e1c"},
};

absl::StatusOr<std::string> ReadPinned(const std::filesystem::path& folder,
                                       const PinnedFile& pinned) {
  const std::string path = folder / pinned.name;
  const auto problem = [&](absl::string_view what) {
    return Error(v1::REASON_UIAUTOMATOR_FAILED, path, what)
        .Remedy(
            "Point --uiautomator2_apks at the two APKs. In a checkout, `./dev "
            "setup` fetches them.");
  };
  std::ifstream file(path, std::ios::binary);
  if (!file) return problem(" is missing");
  std::string bytes(pinned.size + 1, '\0');
  bytes.resize(file.read(bytes.data(), bytes.size()).gcount());
  if (Sha256Hex(bytes) != pinned.sha256) {
    return problem(" does not have the pinned SHA-256, so it is not installed");
  }
  return bytes;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const ApkStore::Apks>> ApkStore::Load() {
  const MutexLock lock(mutex_);
  if (std::shared_ptr<const Apks> shared = in_use_.lock()) return shared;
  const auto apks = std::make_shared<Apks>();
  for (size_t i = 0; i < apks->size(); ++i) {
    ASSIGN_OR_RETURN((*apks)[i], ReadPinned(folder_, kPinnedFiles[i]));
  }
  in_use_ = apks;
  return apks;
}

}  // namespace uiwire::service
