#include "adb/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <memory>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "adb/failure.h"

namespace uiwire::adb {
namespace {

constexpr size_t kSmallestBuffer = 4 << 10;
constexpr size_t kLargestBuffer = 64 << 10;

std::string ErrnoText(int error) {
  return std::generic_category().message(error);
}

// Returns false once `deadline` has passed.
bool PollUntil(pollfd* fds, nfds_t count, Deadline deadline) {
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(
        deadline - std::chrono::steady_clock::now());
    const int wait_ms = std::clamp<int64_t>(left.count(), 0, 60'000);
    if (poll(fds, count, wait_ms) > 0) return true;
    if (wait_ms == 0) return false;
  }
}

void EnableTcpOption(int fd, int option) {
  const int on = 1;
  setsockopt(fd, IPPROTO_TCP, option, &on, sizeof(on));
}

}  // namespace

Interrupt::Interrupt() : fd_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

void Interrupt::Raise() { eventfd_write(fd(), 1); }

void Interrupt::Clear() {
  eventfd_t ignored;
  eventfd_read(fd(), &ignored);
}

bool Interrupt::Wait(Deadline deadline) const {
  pollfd raised = {fd(), POLLIN, 0};
  return PollUntil(&raised, 1, deadline);
}

absl::StatusOr<Socket> Socket::Connect(const Endpoint& endpoint,
                                       const Interrupt* interrupt,
                                       Deadline deadline) {
  const auto unreachable = [&](absl::string_view why) {
    return Fail(Failure::kServerUnreachable,
                absl::StrCat(endpoint.ToString(), ": ", why));
  };
  const auto dial = [&](const sockaddr* address,
                        socklen_t size) -> absl::StatusOr<Socket> {
    const int fd = ::socket(address->sa_family,
                            SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) return unreachable(ErrnoText(errno));
    Socket socket(Fd{fd}, interrupt);
    int error = connect(fd, address, size) == 0 ? 0 : errno;
    if (error == EINPROGRESS) {
      if (absl::Status s = socket.Await(POLLOUT, deadline); !s.ok()) {
        return FailureOf(s) == Failure::kTimedOut ? unreachable("no answer")
                                                  : s;
      }
      socklen_t error_size = sizeof(error);
      getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &error_size);
    }
    if (error != 0) return unreachable(ErrnoText(error));
    EnableTcpOption(fd, TCP_NODELAY);
    return socket;
  };

  if (!endpoint.path.empty()) {
    sockaddr_un address = {.sun_family = AF_UNIX};
    const size_t size =
        endpoint.path.copy(address.sun_path, sizeof(address.sun_path) - 1);
    return dial(reinterpret_cast<sockaddr*>(&address),
                offsetof(sockaddr_un, sun_path) + size);
  }
  const addrinfo hints = {.ai_flags = AI_NUMERICSERV,
                          .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(endpoint.host.c_str(),
                      std::to_string(endpoint.port).c_str(), &hints, &found)) {
    return unreachable(gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found,
                                                             freeaddrinfo);
  for (const addrinfo* at = found;; at = at->ai_next) {
    absl::StatusOr<Socket> socket = dial(at->ai_addr, at->ai_addrlen);
    if (socket.ok() || at->ai_next == nullptr) return socket;
  }
}

absl::Status Socket::Await(int events, Deadline deadline) const {
  pollfd fds[] = {{fd_.get(), static_cast<int16_t>(events), 0},
                  {interrupt_ != nullptr ? interrupt_->fd() : -1, POLLIN, 0}};
  if (!PollUntil(fds, 2, deadline)) {
    return Fail(Failure::kTimedOut, "no answer in time");
  }
  // Bytes that have arrived win, so that a last reply is not thrown away.
  if (fds[0].revents != 0) return absl::OkStatus();
  return Fail(Failure::kInterrupted, "the link was closed");
}

absl::Status Socket::Write(absl::string_view bytes, Deadline deadline) {
  while (!bytes.empty()) {
    const ssize_t sent =
        send(fd_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes.remove_prefix(sent);
    } else if (errno == EAGAIN) {
      if (absl::Status s = Await(POLLOUT, deadline); !s.ok()) return s;
    } else if (errno != EINTR) {
      return Fail(Failure::kLinkLost, ErrnoText(errno));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<absl::string_view> Socket::Peek(Deadline deadline) {
  while (consumed_ == filled_) {
    // Most sockets only ever carry a few bytes, so the buffer grows with use.
    if (filled_ == buffer_size_)
      buffer_size_ = std::clamp(filled_ * 4, kSmallestBuffer, kLargestBuffer);
    buffer_.resize(buffer_size_);
    // The adb server leaves Nagle on, so the rest of a reply waits for our
    // ACK, which Linux delays by 40 ms. The option does not stick.
    EnableTcpOption(fd_.get(), TCP_QUICKACK);
    if (absl::Status s = Await(POLLIN, deadline); !s.ok()) return s;
    const ssize_t size = recv(fd_.get(), buffer_.data(), buffer_.size(), 0);
    if (size == 0) return absl::string_view();
    if (size > 0) {
      consumed_ = 0;
      filled_ = size;
    } else if (errno != EAGAIN && errno != EINTR) {
      return Fail(Failure::kLinkLost, ErrnoText(errno));
    }
  }
  return absl::string_view(buffer_).substr(consumed_, filled_ - consumed_);
}

absl::StatusOr<std::string> Socket::ReadSome(Deadline deadline) {
  constexpr int kMost = 1 << 20;
  const absl::StatusOr<absl::string_view> first = Peek(deadline);
  if (!first.ok()) return first.status();
  Consume(first->size());
  int more = 0;
  if (first->size() == buffer_.size()) ioctl(fd_.get(), FIONREAD, &more);
  std::string bytes;
  bytes.reserve(std::min<size_t>(first->size() + more, kMost));
  bytes.append(first->data(), first->size());
  if (more == 0) return bytes;
  bytes.resize(bytes.capacity());
  const ssize_t size =
      recv(fd_.get(), &bytes[first->size()], bytes.size() - first->size(), 0);
  bytes.resize(first->size() + std::max<ssize_t>(size, 0));
  return bytes;
}

absl::StatusOr<std::string> Socket::Read(size_t size, Deadline deadline) {
  std::string bytes;
  bytes.reserve(std::min<size_t>(size, 16 << 20));
  while (bytes.size() < size) {
    const absl::StatusOr<absl::string_view> arrived = Peek(deadline);
    if (!arrived.ok()) return arrived.status();
    if (arrived->empty()) return Fail(Failure::kLinkLost, "the stream ended");
    const size_t wanted = std::min(arrived->size(), size - bytes.size());
    bytes.append(arrived->data(), wanted);
    Consume(wanted);
  }
  return bytes;
}

absl::StatusOr<std::string> Socket::ReadToEnd(size_t limit, Deadline deadline) {
  std::string bytes;
  while (bytes.size() <= limit) {
    const absl::StatusOr<absl::string_view> arrived = Peek(deadline);
    if (!arrived.ok()) return arrived.status();
    if (arrived->empty()) return bytes;
    bytes.append(arrived->data(), arrived->size());
    Consume(arrived->size());
  }
  return Fail(Failure::kTooLarge,
              absl::StrCat("the output is over ", limit, " bytes"));
}

void Socket::Rest() {
  if (consumed_ != filled_) return;
  consumed_ = filled_ = 0;
  std::string().swap(buffer_);
}

bool Socket::IsQuiet() const {
  pollfd readable = {fd_.get(), POLLIN, 0};
  return consumed_ == filled_ && poll(&readable, 1, 0) == 0;
}

}  // namespace uiwire::adb
