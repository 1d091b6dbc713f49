// Stands in for each Android command in a simulated phone's shell. It hands
// its arguments to the phone, and does as the phone says. See ToolCall.

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>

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
  if (write(phone, &size, 4) != 4 || write(phone, argv[0], size) != size)
    return kBroken;

  int file = -1;
  char order = 0;
  uint32_t value = 0;
  while (read(phone, &order, 1) == 1 &&
         recv(phone, &value, 4, MSG_WAITALL) == 4) {
    char name[4096] = {};
    if (order == 'X') return static_cast<int>(value);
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
