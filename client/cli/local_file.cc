#include "client/cli/local_file.h"

#include <unistd.h>

namespace uiwire::cli {
namespace {

// It stays in the processor's cache on its way through gRPC.
constexpr size_t kPieceSize = 256 << 10;

grpc::Status BadFile(const std::string& message) {
  v1::ErrorDetail detail;
  detail.set_reason(v1::REASON_INVALID_ARGUMENT);
  return StatusWith(grpc::StatusCode::INVALID_ARGUMENT, message, detail);
}

}  // namespace

LocalFile::LocalFile(std::string name)
    : name_(std::move(name)),
      stream_(name_ == "-" ? fdopen(dup(STDIN_FILENO), "rb")
                           : std::fopen(name_.c_str(), "rb"),
              std::fclose) {
  if (stream_ == nullptr) throw FileFailure("read", name_);
  fstat(fileno(stream_.get()), &opened_);
  if (S_ISREG(opened_.st_mode) && std::ftell(stream_.get()) == 0) return;
  stream_ = CopyOf(stream_.get());
  fstat(fileno(stream_.get()), &opened_);
}

LocalFile::Stream LocalFile::CopyOf(std::FILE* pipe) const {
  Stream copy(std::tmpfile(), std::fclose);
  if (copy == nullptr) throw FileFailure("keep a copy of", name_);
  for (std::string piece(kPieceSize, '\0'); std::feof(pipe) == 0;) {
    const size_t size = std::fread(piece.data(), 1, piece.size(), pipe);
    if (std::ferror(pipe) != 0) throw FileFailure("read", name_);
    if (std::fwrite(piece.data(), 1, size, copy.get()) != size ||
        std::fflush(copy.get()) != 0)
      throw FileFailure("keep a copy of", name_);
  }
  return copy;
}

grpc::Status LocalFile::ForEachPiece(
    const std::function<bool(std::string&)>& take) const {
  const int fd = fileno(stream_.get());
  std::string piece;
  for (off_t at = 0;;) {
    piece.resize(kPieceSize);
    const ssize_t size = pread(fd, piece.data(), piece.size(), at);
    if (size < 0) return BadFile(FileFailure("read", name_).what());
    if (size == 0) break;
    at += size;
    piece.resize(size);
    if (!take(piece)) return grpc::Status::OK;
  }
  struct stat now = {};
  fstat(fd, &now);
  if (now.st_size == opened_.st_size &&
      now.st_mtim.tv_sec == opened_.st_mtim.tv_sec &&
      now.st_mtim.tv_nsec == opened_.st_mtim.tv_nsec)
    return grpc::Status::OK;
  return BadFile(name_ +
                 " changed while it was being sent; the phone is as it was");
}

}  // namespace uiwire::cli
