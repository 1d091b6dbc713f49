#include "client/cli/progress.h"
#include <unistd.h>
#include <condition_variable>
#include <iostream>
#include "absl/strings/str_format.h"
#include "uiwire/v1/task.grpc.pb.h"

namespace uiwire::cli {
namespace {

constexpr char kEraseLine[] = "\r\x1b[K";

}  // namespace

ProgressLine::~ProgressLine() {
  if (isatty(STDERR_FILENO) != 0 && !last_.empty()) std::cerr << kEraseLine;
}

void ProgressLine::Show(const std::string& prefix, const std::string& news) {
  const bool changed = std::exchange(last_, news) != news;
  const std::string line = Printable(prefix + news);
  if (isatty(STDERR_FILENO) != 0) {
    // With wrapping off, a long line cannot spill onto one that is not erased.
    std::cerr << kEraseLine + ("\x1b[?7l" + line) + "\x1b[?7h";
  } else if (changed) {
    std::cerr << line + "\n";
  }
}

void ProgressLine::Show(const v1::WaitProgress& progress,
                        const std::string& step) {
  Show(absl::StrFormat("%5.1fs  poll %d  ", ToSeconds(progress.elapsed()),
                       progress.poll_count()),
       step + progress.observed());
}

TaskFollower::TaskFollower(
    Session& session,
    const google::protobuf::Map<std::string, std::string>& labels,
    std::function<void(const v1::TaskInfo&, ProgressLine&)> show,
    std::chrono::milliseconds after) {
  if (session.json || !labels.contains(kOwnTaskLabel)) return;
  v1::WatchTasksRequest own;
  (*own.mutable_labels())[kOwnTaskLabel] = labels.at(kOwnTaskLabel);
  thread_ = std::jthread([this, own, after, channel = session.channel(),
                          show = std::move(show)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    if (std::condition_variable_any().wait_for(
            lock, stop, after, [&] { return stop.stop_requested(); }))
      return;
    ProgressLine line;
    const auto stream =
        v1::TaskService::Stub(channel).WatchTasks(&context_, own);
    for (v1::WatchTasksResponse event; stream->Read(&event);) {
      if (event.has_started() || event.has_progress())
        show(event.has_started() ? event.started() : event.progress(), line);
    }
    stream->Finish();
  });
}

}  // namespace uiwire::cli
