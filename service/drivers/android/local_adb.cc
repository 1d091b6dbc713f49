#include "service/drivers/android/local_adb.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include <string>

#include "adb/failure.h"
#include "adb/server.h"
#include "service/base/log.h"
#include "service/base/loopback.h"

namespace uiwire::service {

void StartLocalAdbServer(const adb::Endpoint& server) {
  if (!server.path.empty() || !IsOnThisHostOnly(server.ToString())) return;
  const absl::Status probe =
      adb::Query(server, "host:version", adb::After(std::chrono::seconds(2)))
          .status();
  if (adb::FailureOf(probe) != adb::Failure::kServerUnreachable) return;

  // The server outlives us, so it must not inherit our pipes or signal mask.
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  const std::string port = std::to_string(server.port);
  const char* argv[] = {"adb", "-P", port.c_str(), "start-server", nullptr};
  pid_t child = 0;
  int status = posix_spawnp(&child, "adb", &files, &attributes,
                            const_cast<char**>(argv), environ);
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (status == 0 && waitpid(child, &status, 0) == child && status == 0) {
    LogInfo("started the adb server", {{"port", port}});
  } else {
    LogWarning("could not run `adb start-server`; is adb installed?");
  }
}

}  // namespace uiwire::service
