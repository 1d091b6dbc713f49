// Blocking descriptor helpers. The simulator throws std::runtime_error when
// the host will not give it what it needs.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "absl/strings/string_view.h"
#include "adb/little_endian.h"
#include "adb/socket.h"

namespace uiwire::sim {

using adb::Fd;

// Returns false if the peer has gone.
bool WriteAll(int fd, absl::string_view bytes);
std::optional<std::string> ReadExactly(int fd, size_t size);
// Empty at the end of the stream.
std::string ReadSome(int fd, size_t most = 64 << 10);

// The word that `bytes` starts with.
inline uint32_t FromLittleEndian(absl::string_view bytes) {
  return adb::FromLittleEndian(bytes.substr(0, 4));
}
using adb::ToLittleEndian;

std::pair<Fd, Fd> SocketPair();
// On 127.0.0.1 only. Sets `port`, which may be 0 to choose one.
Fd ListenOnLoopback(int& port);
Fd ListenOnPath(const std::string& path);
Fd ConnectToPath(const std::string& path);
Fd Accept(int listener);

// Whether the peer of a socket has closed it.
bool HasHungUp(int fd);

[[noreturn]] void ThrowErrno(const std::string& what);

// Threads that serve one socket each. Destruction shuts the sockets down, and
// waits for the threads.
class SocketThreads {
 public:
  ~SocketThreads();
  void Start(Fd socket, std::function<void(int)> serve);

 private:
  struct Running {
    Fd socket;
    std::thread thread;
    bool done = false;
  };
  std::mutex mutex_;
  std::list<Running> running_;
};

}  // namespace uiwire::sim
