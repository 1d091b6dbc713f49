// Stands in for each Android command in a simulated phone's shell. It hands
// its arguments to the phone, and does as the phone says. See ToolCall.

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <poll.h>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

namespace {

// Copies `size` bytes. A destination that fails still has them consumed.
bool Copy(int from, int to, uint32_t size) {
  static char buffer[64 << 10];
  while (size > 0) {
    const ssize_t got =
        read(from, buffer, size < sizeof(buffer) ? size : sizeof(buffer));
    if (got <= 0) return false;
    for (ssize_t done = 0, wrote = 0; done < got && wrote >= 0; done += wrote) {
      wrote = write(to, buffer + done, got - done);
    }
    size -= got;
  }
  return true;
}

// Passes the end of standard input on, as the end of what we send.
bool AwaitOrder(int phone, bool& watches_stdin) {
  pollfd ready[] = {{phone, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
  while (watches_stdin && poll(ready, 2, -1) > 0 && ready[0].revents == 0) {
    char ignored = 0;
    watches_stdin = read(STDIN_FILENO, &ignored, 1) > 0;
    if (!watches_stdin) return shutdown(phone, SHUT_WR) == 0;
  }
  return true;
}

int interrupted_phone = -1;

void CatchInterrupt(int phone) {
  interrupted_phone = phone;
  struct sigaction action = {};
  action.sa_handler = [](int) { shutdown(interrupted_phone, SHUT_WR); };
  action.sa_flags = SA_RESTART | SA_RESETHAND;
  for (const int number : {SIGINT, SIGHUP}) sigaction(number, &action, nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  constexpr int kBroken = 70;
  const char* path = std::getenv("UIWIRE_SIM_SOCKET");
  sockaddr_un address = {AF_UNIX, {}};
  std::strncpy(address.sun_path, path == nullptr ? "" : path,
               sizeof(address.sun_path) - 1);
  const int phone = socket(AF_UNIX, SOCK_STREAM, 0);
  if (connect(phone, reinterpret_cast<sockaddr*>(&address), sizeof(address)) !=
      0)
    return kBroken;

  // The kernel lays the arguments out one after another, each ending in NUL.
  const uint32_t size =
      argv[argc - 1] + std::strlen(argv[argc - 1]) + 1 - argv[0];
  const char* classpath = std::getenv("CLASSPATH");
  const uint32_t more = classpath == nullptr ? 0 : std::strlen(classpath);
  const uint32_t total = size + more;
  if (write(phone, &total, 4) != 4 || write(phone, argv[0], size) != size ||
      (more > 0 && write(phone, classpath, more) != more))
    return kBroken;

  int file = -1;
  char order = 0;
  uint32_t value = 0;
  bool watches_stdin = false;
  while (AwaitOrder(phone, watches_stdin) && read(phone, &order, 1) == 1 &&
         recv(phone, &value, 4, MSG_WAITALL) == 4) {
    char name[4096] = {};
    if (order == 'X') return static_cast<int>(value);
    if (order == 'D') watches_stdin = true;
    if (order == 'S') CatchInterrupt(phone);
    if (order == 'K') raise(SIGKILL);
    if (order == 'O') Copy(phone, STDOUT_FILENO, value);
    if (order == 'E') Copy(phone, STDERR_FILENO, value);
    if (order == 'W') Copy(phone, file, value);
    if (order == 'I' && !Copy(STDIN_FILENO, phone, value)) break;
    if (order == 'F' && value < sizeof(name) &&
        recv(phone, name, value, MSG_WAITALL) > 0) {
      file = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    }
  }
  return kBroken;
}
