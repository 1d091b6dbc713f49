#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace uiwire::service {

// The whole of a file that the operator named. The error gives path and cause.
absl::StatusOr<std::string> ReadHostFile(const std::filesystem::path& path);

}  // namespace uiwire::service
