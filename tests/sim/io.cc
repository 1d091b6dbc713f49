#include "tests/sim/io.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <system_error>

namespace uiwire::sim {

void ThrowErrno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

bool WriteAll(int fd, absl::string_view bytes) {
  while (!bytes.empty()) {
    ssize_t sent = send(fd, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno == ENOTSOCK)
      sent = write(fd, bytes.data(), bytes.size());
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) bytes.remove_prefix(sent);
  }
  return true;
}

std::string ReadSome(int fd, size_t most) {
  char buffer[64 << 10];
  ssize_t size = 0;
  do {
    size = read(fd, buffer, std::min(most, sizeof(buffer)));
  } while (size < 0 && errno == EINTR);
  return {buffer, static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

std::optional<std::string> ReadExactly(int fd, size_t size) {
  std::string bytes;
  while (bytes.size() < size) {
    const std::string more = ReadSome(fd, size - bytes.size());
    if (more.empty()) return std::nullopt;
    bytes += more;
  }
  return bytes;
}

std::pair<Fd, Fd> SocketPair() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    ThrowErrno("socketpair");
  return {Fd(ends[0]), Fd(ends[1])};
}

Fd ListenOnLoopback(int& port) {
  Fd listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  // A server that is restarted keeps its port.
  const auto allow_reuse = [&, on = 1] {
    setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  };
  if (port != 0) allow_reuse();
  if (bind(listener.get(), generic, size) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0 ||
      getsockname(listener.get(), generic, &size) != 0) {
    ThrowErrno("listening on loopback");
  }
  allow_reuse();
  port = ntohs(address.sin_port);
  return listener;
}

Fd ListenOnPath(const std::string& path) {
  Fd listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address = {AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  if (bind(listener.get(), reinterpret_cast<sockaddr*>(&address),
           sizeof(address)) != 0 ||
      listen(listener.get(), 64) != 0) {
    ThrowErrno("listening on " + path);
  }
  return listener;
}

Fd ConnectToPath(const std::string& path) {
  Fd client(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address = {AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  return connect(client.get(), reinterpret_cast<sockaddr*>(&address),
                 sizeof(address)) == 0
             ? std::move(client)
             : Fd();
}

Fd Accept(int listener) {
  return Fd(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
}

bool HasHungUp(int fd) {
  pollfd closed = {fd, POLLRDHUP, 0};
  return poll(&closed, 1, 0) > 0;
}

SocketThreads::~SocketThreads() {
  {
    const std::lock_guard lock(mutex_);
    for (const Running& running : running_)
      shutdown(running.socket.get(), SHUT_RDWR);
  }
  for (Running& running : running_) running.thread.join();
}

void SocketThreads::Start(Fd socket, std::function<void(int)> serve) {
  const std::lock_guard lock(mutex_);
  running_.remove_if([](Running& running) {
    if (running.done) running.thread.join();
    return running.done;
  });
  Running& running = running_.emplace_back(Running{std::move(socket)});
  running.thread = std::thread([this, &running, serve = std::move(serve)] {
    serve(running.socket.get());
    const std::lock_guard done_lock(mutex_);
    running.socket = Fd();
    running.done = true;
  });
}

}  // namespace uiwire::sim
