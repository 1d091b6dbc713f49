#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace uiwire::service {

// What an APK says of itself.
struct Manifest {
  std::string package;
  std::string split;  // Empty for a base APK.
  std::optional<uint32_t> version_code =
      0;  // Unset if it refers to a resource.
};

// Each error is INVALID_ARGUMENT, with a message that follows "it".

// `xml` is Android's binary XML.
absl::StatusOr<Manifest> ParseManifest(absl::string_view xml);
absl::StatusOr<Manifest> ReadManifest(const std::filesystem::path& apk);

}  // namespace uiwire::service
