#include "service/storage/temp_file.h"

#include <fcntl.h>

#include <cstring>

#include "service/base/error.h"
#include "service/base/random.h"

namespace uiwire::service {
namespace {

absl::Status StateFileFailed(absl::string_view verb) {
  return Error(v1::REASON_STORAGE_FAILED, "the service cannot ", verb,
               " a file in its state folder: ", std::strerror(errno));
}

}  // namespace

absl::StatusOr<std::unique_ptr<TempFile>> TempFile::Create(
    const std::filesystem::path& folder) {
  std::error_code ignored;  // Opening reports it.
  std::filesystem::create_directory(folder / "tmp", ignored);
  std::filesystem::path path = folder / "tmp" / RandomHex(12);
  adb::Fd fd(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (fd.get() < 0) return StateFileFailed("make");
  return std::unique_ptr<TempFile>(
      new TempFile(std::move(path), std::move(fd)));
}

void TempFile::RemoveAll(const std::filesystem::path& folder) {
  std::error_code ignored;
  for (const auto& file :
       std::filesystem::directory_iterator(folder / "tmp", ignored)) {
    const std::string name = file.path().filename();
    if (name.size() == 24 &&
        name.find_first_not_of("0123456789abcdef") == std::string::npos)
      unlink(file.path().c_str());
  }
}

TempFile::~TempFile() { unlink(path_.c_str()); }

absl::Status TempFile::Append(absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd_.get(), bytes.data(), bytes.size());
    if (written < 0) return StateFileFailed("write");
    bytes.remove_prefix(written);
    size_ += written;
  }
  return absl::OkStatus();
}

absl::Status TempFile::MoveTo(const std::filesystem::path& target) {
  std::error_code ignored;
  std::filesystem::create_directory(target.parent_path(), ignored);
  return rename(path_.c_str(), target.c_str()) == 0 ? absl::OkStatus()
                                                    : StateFileFailed("keep");
}

absl::StatusOr<std::string> ReadPiece(const adb::Fd& file, size_t offset) {
  std::string piece(256 << 10, '\0');
  const ssize_t size = pread(file.get(), piece.data(), piece.size(), offset);
  if (size < 0) return StateFileFailed("read");
  piece.resize(size);
  return piece;
}

}  // namespace uiwire::service
