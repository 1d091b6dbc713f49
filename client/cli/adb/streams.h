// What carries sockets over gRPC streams.
#pragma once

#include <future>
#include <list>
#include <mutex>
#include <thread>

#include "adb/socket.h"
#include "client/cli/adb/shell_ending.h"
#include "client/cli/session.h"

namespace uiwire::cli {

// Runs jobs, each on a thread. Destruction stops them, and waits. Threads: any.
class Jobs {
 public:
  ~Jobs() { Stop(); }

  void Start(std::function<void(const std::stop_token&)> work);
  // No other thread may be in Start().
  void Stop();

 private:
  struct Job {
    std::atomic<bool> has_ended = false;
    std::jthread thread;
  };
  std::mutex mutex_;
  std::list<Job> jobs_;
};

// An error's own words, without its code.
std::string WordsOf(const grpc::Status& status);

// Keeps a call open for as long as its lease holds. `call` runs it, and calls
// its second argument once that has begun. Returns the first failure at once if
// it never began. `what` names it when it is lost or comes back.
grpc::Status KeepOpen(
    const std::stop_token& stop, const std::string& what,
    const std::function<grpc::Status(grpc::ClientContext&,
                                     const std::function<void()>&)>& call);

// Sends `first`, and once that is answered runs `on_open` and carries bytes
// both ways until the service ends the stream.
template <typename Request, typename Response>
grpc::Status CarrySocket(
    Session session,
    std::unique_ptr<grpc::ClientReaderWriter<Request, Response>> (
        v1::DeviceService::Stub::*method)(grpc::ClientContext*),
    Request first, adb::Socket& socket, const std::stop_token& stop,
    const std::function<void()>& on_open,
    ShellEnding ending = ShellEnding("")) {
  using std::chrono_literals::operator""s;
  grpc::ClientContext context;
  const std::stop_callback cancel(stop, [&] {
    context.TryCancel();
    socket.Shutdown();
  });
  v1::DeviceService::Stub devices(session.channel());
  const auto stream = (devices.*method)(&context);
  session.Aim(first);
  Response reply;
  if (!stream->Write(first) || !stream->Read(&reply)) return stream->Finish();
  on_open();
  const std::future<void> sending = std::async(std::launch::async, [&] {
    // It reads on after the stream's end: to close a socket with bytes unread
    // would drop those that its peer has yet to get.
    bool is_open = true;
    for (absl::StatusOr<std::string> bytes;
         (bytes = socket.ReadSome(adb::kNever)).ok() && !bytes->empty();) {
      Request next;
      next.set_data(*std::move(bytes));
      is_open = is_open && stream->Write(next);
    }
    if (is_open) stream->WritesDone();
  });
  const auto has_sent_all = [&] {
    return sending.wait_for(1s) == std::future_status::ready;
  };
  while (stream->Read(&reply)) {
    // A peer that has gone may have left bytes that are still to be delivered.
    const std::string bytes = ending.Pass(std::move(*reply.mutable_data()));
    if (!socket.Write(bytes, adb::kNever).ok() && !has_sent_all())
      context.TryCancel();
    if (ending.has_exited()) socket.EndWriting();
  }
  socket.Write(ending.Last(), adb::kNever).IgnoreError();
  socket.EndWriting();
  if (!has_sent_all()) socket.Shutdown();
  sending.wait();
  return stream->Finish();
}

}  // namespace uiwire::cli
