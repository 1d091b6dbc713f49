#include "client/cli/transfer.h"

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "client/cli/print.h"
#include "client/cli/signals.h"
#include "service/base/digest.h"
#include "uiwire/v1/file.grpc.pb.h"

namespace uiwire::cli {
namespace {

class ProgressBar {
 public:
  ~ProgressBar() {
    if (shown_) std::cerr << "\r\x1b[K";
  }

  // `total` is 0 if unknown.
  void Add(size_t bytes, int64_t total) {
    constexpr int kWidth = 30;
    done_ += bytes;
    const auto now = std::chrono::steady_clock::now();
    if (isatty(STDERR_FILENO) == 0 ||
        (shown_ && now < *shown_ + std::chrono::milliseconds(100)))
      return;
    shown_ = now;
    const int filled =
        total > 0 ? std::min<int64_t>(kWidth, kWidth * done_ / total) : 0;
    std::cerr << absl::StrFormat("\r[%-*s] %s%s\x1b[K", kWidth,
                                 std::string(filled, '#'), FormatSize(done_),
                                 total > 0 ? " of " + FormatSize(total) : "");
  }

 private:
  int64_t done_ = 0;
  std::optional<std::chrono::steady_clock::time_point> shown_;
};

using LocalFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// Until `take` returns false. A read error is never taken for the end.
void ForEachPiece(std::FILE* file, const std::string& name,
                  const std::function<bool(const std::string&)>& take) {
  std::string piece;
  do {
    piece.resize(1 << 20);
    piece.resize(std::fread(piece.data(), 1, piece.size(), file));
    if (std::ferror(file) != 0) throw FileFailure("read", name);
  } while (!piece.empty() && take(piece));
}

// It is read twice, for its hash and then to send it, so a pipe is copied
// first.
LocalFile OpenRewindable(const std::string& name) {
  LocalFile file(name == "-" ? fdopen(dup(STDIN_FILENO), "rb")
                             : std::fopen(name.c_str(), "rb"),
                 std::fclose);
  if (file == nullptr) throw FileFailure("read", name);
  if (std::ftell(file.get()) == 0) return file;
  LocalFile copy(std::tmpfile(), std::fclose);
  ForEachPiece(file.get(), name, [&](const std::string& piece) {
    if (copy && std::fwrite(piece.data(), piece.size(), 1, copy.get()) == 1 &&
        std::fflush(copy.get()) == 0)
      return true;
    throw FileFailure("keep a copy of", name);
  });
  if (copy == nullptr) throw FileFailure("keep a copy of", name);
  std::rewind(copy.get());
  return copy;
}

}  // namespace

v1::FileInfo Download(Session& session, const v1::DownloadFileRequest& request,
                      std::string local) {
  namespace fs = std::filesystem;
  std::error_code problem;
  if (fs::is_directory(local, problem))
    local = fs::path(local) / fs::path(request.path()).filename();
  // A link, a device or a pipe must not be renamed over.
  const bool is_direct = local == "-" || fs::is_other(local, problem) ||
                         fs::is_symlink(local, problem);
  const std::string partial =
      is_direct ? local : absl::StrFormat("%s.%d.part", local, getpid());
  std::ofstream file;
  if (local != "-") file.open(partial, std::ios::binary);
  std::ostream& out = local == "-" ? std::cout : file;
  if (!out) throw FileFailure("write", local);
  const absl::Cleanup tidy = [&] {
    if (!is_direct) fs::remove(partial, problem);
  };
  if (!is_direct) ExitOnInterrupt([partial] { std::remove(partial.c_str()); });

  v1::FileInfo info;
  ProgressBar bar;
  session.Follow(
      &v1::FileService::Stub::DownloadFile, request,
      [&](const v1::DownloadFileResponse& piece) {
        if (piece.has_file()) info = piece.file();
        if (!out.write(piece.content().data(), piece.content().size()).flush())
          throw FileFailure("write", local);

        if (local != "-") bar.Add(piece.content().size(), info.size());
      });
  if (!is_direct && std::rename(partial.c_str(), local.c_str()) != 0)
    throw FileFailure("write", local);
  return info;
}

v1::UploadFileResponse Upload(Session& session, v1::UploadFileRequest request,
                              const std::string& local) {
  const LocalFile file = OpenRewindable(local);
  service::Sha256 digest;
  int64_t total = 0;
  ForEachPiece(file.get(), local, [&](const std::string& piece) {
    total += piece.size();
    digest.Add(piece);
    return true;
  });
  request.set_sha256(digest.Finish());
  std::rewind(file.get());

  session.Aim(request);
  grpc::ClientContext context;
  v1::UploadFileResponse reply;
  const auto stream =
      v1::FileService::Stub(session.channel()).UploadFile(&context, &reply);
  ProgressBar bar;
  ForEachPiece(file.get(), local, [&](const std::string& piece) {
    bar.Add(piece.size(), total);
    request.set_content(piece);
    return stream->Write(std::exchange(request, {}));
  });
  request.set_last(true);
  stream->WriteLast(request, {});
  session.Check(stream->Finish());
  return reply;
}

}  // namespace uiwire::cli
