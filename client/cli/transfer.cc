#include "client/cli/transfer.h"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <mutex>
#include <span>

#include "absl/strings/str_format.h"
#include "client/cli/local_file.h"
#include "client/cli/output_file.h"
#include "client/cli/print.h"
#include "client/cli/progress.h"
#include "client/cli/signals.h"
#include "service/base/digest.h"
#include "uiwire/v1/app.grpc.pb.h"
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

// A key needs the hash of all the bytes first, which is another pass over them.
// So a request has a key only if somebody may send it again.
template <typename Request>
void Aim(Session& session, Request& request, std::span<const LocalFile> files) {
  const bool is_keyed =
      !request.idempotency_key().empty() || !session.key.empty();
  if (is_keyed) {
    service::Sha256 digest;
    for (const LocalFile& file : files) {
      session.Check(file.ForEachPiece(
          [&](const std::string& piece) { return digest.Add(piece), true; }));
    }
    request.set_sha256(digest.Finish());
  }
  session.Aim(request);
  if (!is_keyed) request.clear_idempotency_key();
}

// `request` goes first, alone, so that the service starts while the rest is
// read. Without `last`, the service keeps nothing.
template <typename Request>
grpc::Status Send(grpc::ClientContext& context,
                  grpc::ClientWriter<Request>& stream, Request request,
                  std::span<const LocalFile> files,
                  const std::function<void(size_t)>& on_sent) {
  if (!stream.Write(std::exchange(request, {}))) return stream.Finish();
  for (const LocalFile& file : files) {
    if constexpr (requires { request.next_file(); })
      request.set_next_file(true);
    bool is_open = true;
    grpc::Status read = file.ForEachPiece([&](std::string& piece) {
      request.mutable_content()->swap(piece);
      is_open = stream.Write(request);
      request.mutable_content()->swap(piece);
      request.Clear();
      on_sent(piece.size());
      return is_open;
    });
    if (!is_open) return stream.Finish();
    if (read.ok()) continue;
    context.TryCancel();
    stream.Finish();
    return read;
  }
  request.set_last(true);
  stream.WriteLast(request, {});
  return stream.Finish();
}

}  // namespace

v1::FileInfo Download(Session& session, const v1::DownloadFileRequest& request,
                      std::string local) {
  namespace fs = std::filesystem;
  std::error_code problem;
  if (fs::is_directory(local, problem))
    local = fs::path(local) / fs::path(request.path()).filename();
  OutputFile file(local);
  if (!file.partial().empty())
    ExitOnInterrupt(
        [partial = file.partial()] { std::remove(partial.c_str()); });
  v1::FileInfo info;
  ProgressBar bar;
  session.Follow(&v1::FileService::Stub::DownloadFile, request,
                 [&](const v1::DownloadFileResponse& piece) {
                   if (piece.has_file()) info = piece.file();
                   file.Append(piece.content());
                   if (local != "-")
                     bar.Add(piece.content().size(), info.size());
                 });
  file.Finish();
  return info;
}

grpc::Status TryUpload(Session& session, grpc::ClientContext& context,
                       v1::UploadFileRequest request, const std::string& local,
                       v1::UploadFileResponse& reply) {
  const LocalFile file(local);
  request.set_omit_sha256(!session.json && session.key.empty());
  Aim(session, request, {&file, 1});
  ProgressBar bar;
  return Send(
      context,
      *v1::FileService::Stub(session.channel()).UploadFile(&context, &reply),
      std::move(request), {&file, 1},
      [&](size_t bytes) { bar.Add(bytes, file.size()); });
}

v1::UploadFileResponse Upload(Session& session,
                              const v1::UploadFileRequest& request,
                              const std::string& local) {
  grpc::ClientContext context;
  v1::UploadFileResponse reply;
  session.Check(TryUpload(session, context, request, local, reply));
  return reply;
}

std::vector<InstallOutcome> Install(Session& session,
                                    v1::InstallAppRequest request,
                                    const std::vector<std::string>& files,
                                    const std::vector<std::string>& serials) {
  constexpr size_t kMostAtOnce = 8;
  std::vector<LocalFile> opened;
  int64_t total = 0;
  for (const std::string& name : files) {
    total += opened.emplace_back(name).size();
    if (opened.back().size() == 0)
      throw Failure(kBadInput, name + " is empty, and so no APK");
  }
  Aim(session, request, opened);

  std::vector<InstallOutcome> outcomes(std::max<size_t>(serials.size(), 1));
  const TaskFollower follower(
      session, request.labels(),
      [](const v1::TaskInfo& task, ProgressLine& line) {
        if (absl::StrContains(task.observed(), "prompt"))
          line.Show("", task.serial() + ": " + task.observed());
      },
      /*after=*/std::chrono::seconds(1));
  ProgressBar bar;
  std::mutex bar_mutex;
  std::atomic<size_t> next = 0;
  const auto work = [&, channel = session.channel()] {
    for (size_t i = next++; i < outcomes.size(); i = next++) {
      v1::InstallAppRequest own = request;
      if (!serials.empty()) own.set_serial(serials[i]);
      if (!serials.empty() && !own.idempotency_key().empty())
        own.set_idempotency_key(request.idempotency_key() + "/" + serials[i]);
      grpc::ClientContext context;
      outcomes[i].status = Send(context,
                                *v1::AppService::Stub(channel).InstallApp(
                                    &context, &outcomes[i].reply),
                                std::move(own), opened, [&](size_t bytes) {
                                  const std::lock_guard lock(bar_mutex);
                                  bar.Add(bytes, total * outcomes.size());
                                });
    }
  };
  std::vector<std::jthread> threads;
  while (threads.size() + 1 < std::min(outcomes.size(), kMostAtOnce))
    threads.emplace_back(work);
  work();
  threads.clear();
  return outcomes;
}

}  // namespace uiwire::cli
