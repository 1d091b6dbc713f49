#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "adb/socket.h"

namespace uiwire::service {

// A file that is written in pieces, and removed with this object unless it has
// been moved. Errors are STORAGE_FAILED. Threads: one at a time.
class TempFile {
 public:
  // It goes in `tmp` below `folder`.
  static absl::StatusOr<std::unique_ptr<TempFile>> Create(
      const std::filesystem::path& folder);
  // Removes those that a crash left there.
  static void RemoveAll(const std::filesystem::path& folder);
  ~TempFile();

  absl::Status Append(absl::string_view bytes);
  absl::Status MoveTo(const std::filesystem::path& target);

  const std::filesystem::path& path() const { return path_; }
  const adb::Fd& fd() const { return fd_; }
  size_t size() const { return size_; }

 private:
  TempFile(std::filesystem::path path, adb::Fd fd)
      : path_(std::move(path)), fd_(std::move(fd)) {}

  const std::filesystem::path path_;
  const adb::Fd fd_;
  size_t size_ = 0;
};

// Up to 256 KiB from `offset`. Empty at the end.
absl::StatusOr<std::string> ReadPiece(const adb::Fd& file, size_t offset);

}  // namespace uiwire::service
