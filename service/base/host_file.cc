#include "service/base/host_file.h"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "absl/strings/str_cat.h"

namespace uiwire::service {

absl::StatusOr<std::string> ReadHostFile(const std::filesystem::path& path) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  const std::ifstream file(path, std::ios::binary);
  if (!file || is_folder) {
    return absl::NotFoundError(
        absl::StrCat("cannot read ", path.string(), ": ",
                     std::strerror(is_folder ? EISDIR : errno)));
  }
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

}  // namespace uiwire::service
