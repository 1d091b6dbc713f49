// Preloaded into the service: adds a byte to UIWIRE_SYNC_LOG for each disk
// sync.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

namespace {

int CountAndSync(int call, int fd) {
  static const int log =
      open(std::getenv("UIWIRE_SYNC_LOG"), O_WRONLY | O_APPEND | O_CREAT, 0600);
  if (write(log, "s", 1) != 1) std::abort();
  return static_cast<int>(syscall(call, fd));
}

}  // namespace

extern "C" int fsync(int fd) { return CountAndSync(SYS_fsync, fd); }
extern "C" int fdatasync(int fd) { return CountAndSync(SYS_fdatasync, fd); }
