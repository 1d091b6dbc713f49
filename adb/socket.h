#pragma once

#include <unistd.h>

#include <sys/socket.h>
#include <chrono>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "adb/endpoint.h"

namespace uiwire::adb {

using Deadline = std::chrono::steady_clock::time_point;
inline constexpr Deadline kNever = Deadline::max();

inline Deadline After(std::chrono::steady_clock::duration delay) {
  return std::chrono::steady_clock::now() + delay;
}

// Owns a file descriptor.
class Fd {
 public:
  explicit Fd(int fd = -1) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() {
    if (fd_ >= 0) close(fd_);
  }
  int get() const { return fd_; }

 private:
  int fd_;
};

// Lets any thread abort the blocking calls of the sockets that use it. They
// fail with kInterrupted from Raise() until Clear().
class Interrupt {
 public:
  Interrupt();
  void Raise();
  void Clear();
  // Sleeps until `deadline`. Returns true, early, if raised.
  bool Wait(Deadline deadline) const;
  int fd() const { return fd_.get(); }

 private:
  Fd fd_;
};

// A connected stream whose every blocking call has a deadline.
// Ownership: borrows the Interrupt, which may be null.
// Threads: one that reads, and one that writes.
class Socket {
 public:
  static absl::StatusOr<Socket> Connect(const Endpoint& endpoint,
                                        const Interrupt* interrupt,
                                        Deadline deadline);

  // Adopts a connected, non-blocking `fd`.
  Socket(Fd fd, const Interrupt* interrupt)
      : fd_(std::move(fd)), interrupt_(interrupt) {}

  absl::Status Write(absl::string_view bytes, Deadline deadline);

  // Returns the bytes that have arrived and are not yet consumed, waiting for
  // at least one. Empty at the end of the stream. Valid until the next read.
  absl::StatusOr<absl::string_view> Peek(Deadline deadline);
  void Consume(size_t size) { consumed_ += size; }

  // Takes what has arrived, up to a megabyte, waiting for at least one byte.
  // Empty at the end of the stream.
  absl::StatusOr<std::string> ReadSome(Deadline deadline);

  // Exactly `size` bytes, or kLinkLost.
  absl::StatusOr<std::string> Read(size_t size, Deadline deadline);

  // Everything until the peer closes, or kTooLarge past `limit`.
  absl::StatusOr<std::string> ReadToEnd(size_t limit, Deadline deadline);

  // Whether the stream is open with nothing to read. An idle connection that
  // fails this has been closed or is out of step.
  bool IsQuiet() const;

  // Gives back the buffer's memory, which on a farm's idle streams adds up.
  void Rest();

  // Ends the stream, and so a read that is blocked on another thread.
  void Shutdown() const { shutdown(fd_.get(), SHUT_RDWR); }
  // The peer reads what was written, and then the end of the stream.
  void EndWriting() const { shutdown(fd_.get(), SHUT_WR); }

  int fd() const { return fd_.get(); }

 private:
  friend class Listener;

  absl::Status Await(int events, Deadline deadline) const;

  Fd fd_;
  const Interrupt* interrupt_;
  std::string buffer_;
  size_t buffer_size_ = 0;  // What it has grown to, even while it rests.
  size_t consumed_ = 0;
  size_t filled_ = 0;
};

}  // namespace uiwire::adb
