#include "tests/sim/process.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "absl/strings/str_split.h"
#include "tests/sim/io.h"

namespace uiwire::sim {
namespace {

std::vector<char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& s : strings)
    pointers.push_back(const_cast<char*>(s.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Process::Process(const Options& options) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (int fd = 0; fd < 3; ++fd) {
    if (options.stdio[fd] >= 0) {
      posix_spawn_file_actions_adddup2(&files, options.stdio[fd], fd);
    } else {
      posix_spawn_file_actions_addopen(
          &files, fd,
          options.terminal.empty() ? "/dev/null" : options.terminal.c_str(),
          O_RDWR, 0);
    }
  }
  if (!options.directory.empty()) {
    posix_spawn_file_actions_addchdir_np(&files, options.directory.c_str());
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID |
                                            POSIX_SPAWN_SETSIGMASK |
                                            POSIX_SPAWN_SETSIGDEF);
  errno = posix_spawnp(&pid_, options.argv[0].c_str(), &files, &attributes,
                       Pointers(options.argv).data(),
                       options.environment.empty()
                           ? environ
                           : Pointers(options.environment).data());
  const int error = errno;
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  errno = error;
  if (error != 0) ThrowErrno("starting " + options.argv[0]);
}

Process::~Process() {
  Signal(SIGKILL);
  Wait();
}

void Process::Signal(int signal) const {
  if (!status_) kill(pid_, signal);
}

void Process::Reap(int flags) {
  int status = 0;
  if (!status_ && waitpid(pid_, &status, flags) == pid_) {
    status_ =
        WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
}

int Process::Wait() {
  while (!status_) Reap(0);
  return *status_;
}

bool Process::HasExited() {
  Reap(WNOHANG);
  return status_.has_value();
}

std::filesystem::path FindProgram(const std::string& name) {
  const char* path = std::getenv("PATH");
  for (const absl::string_view folder :
       absl::StrSplit(path == nullptr ? "" : path, ':')) {
    std::filesystem::path program =
        std::filesystem::path(std::string(folder)) / name;
    if (access(program.c_str(), X_OK) == 0) return program;
  }
  return {};
}

std::filesystem::path SiblingProgram(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "uiwire-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) ThrowErrno("making " + name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ReadWholeFile(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

}  // namespace uiwire::sim
