#include "client/cli/transfer.h"

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "client/cli/print.h"
#include "client/cli/signals.h"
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

}  // namespace

v1::FileInfo Download(Session& session, const v1::DownloadFileRequest& request,
                      std::string local) {
  namespace fs = std::filesystem;
  std::error_code problem;
  if (fs::is_directory(local, problem))
    local = fs::path(local) / fs::path(request.path()).filename();
  // A device or a pipe, such as /dev/null, must not be renamed over.
  const bool is_direct = local == "-" || fs::is_other(local, problem);
  const std::string partial =
      is_direct ? local : absl::StrFormat("%s.%d.part", local, getpid());
  std::ofstream file;
  if (local != "-") file.open(partial, std::ios::binary);
  std::ostream& out = local == "-" ? std::cout : file;
  if (!out) throw FileFailure("write", local);
  const absl::Cleanup tidy = [&] {
    if (!is_direct) fs::remove(partial, problem);
  };
  if (!is_direct) CatchSignals({SIGINT, SIGTERM});

  v1::FileInfo info;
  ProgressBar bar;
  session.Follow(
      &v1::FileService::Stub::DownloadFile, request,
      [&](const v1::DownloadFileResponse& piece) {
        if (piece.has_file()) info = piece.file();
        if (!out.write(piece.content().data(), piece.content().size()).flush())
          throw FileFailure("write", local);
        if (const int caught = NextSignal({}))
          throw Failure(static_cast<ExitCode>(128 + caught), "");
        if (local != "-") bar.Add(piece.content().size(), info.size());
      });
  if (!is_direct && std::rename(partial.c_str(), local.c_str()) != 0)
    throw FileFailure("write", local);
  return info;
}

v1::UploadFileResponse Upload(Session& session, v1::UploadFileRequest request,
                              const std::string& local) {
  std::ifstream file;
  if (local != "-") file.open(local, std::ios::binary);
  std::istream& in = local == "-" ? std::cin : file;
  if (!in) throw FileFailure("read", local);
  std::error_code unknown;
  const int64_t total =
      std::max<int64_t>(std::filesystem::file_size(local, unknown), 0);

  session.Aim(request);
  grpc::ClientContext context;
  v1::UploadFileResponse reply;
  const auto stream =
      v1::FileService::Stub(session.channel()).UploadFile(&context, &reply);
  ProgressBar bar;
  for (std::string piece(1 << 20, '\0'); in; request.Clear()) {
    request.set_content(piece.data(),
                        in.read(piece.data(), piece.size()).gcount());
    if (in.bad()) throw FileFailure("read", local);
    request.set_last(in.eof());
    if (!stream->Write(request)) break;
    bar.Add(request.content().size(), total);
  }
  stream->WritesDone();
  session.Check(stream->Finish());
  return reply;
}

}  // namespace uiwire::cli
