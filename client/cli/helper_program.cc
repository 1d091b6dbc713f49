#include "client/cli/helper_program.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

#include "client/cli/session.h"

namespace uiwire::cli {
namespace {

// As exec takes them, with the program's whole path. They point into `argv`.
std::vector<char*> WordsOf(std::vector<std::string>& argv) {
  argv[0] =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / argv[0];
  std::vector<char*> words;
  words.reserve(argv.size() + 1);
  for (std::string& word : argv) words.push_back(word.data());
  words.push_back(nullptr);
  return words;
}

}  // namespace

void BecomeHelperProgram(std::vector<std::string> argv) {
  const std::vector<char*> words = WordsOf(argv);
  execv(words[0], words.data());
  throw FileFailure("start", argv[0]);
}

HelperProgram::HelperProgram(std::vector<std::string> argv, int input,
                             int output) {
  const std::vector<char*> words = WordsOf(argv);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&files, output, stream);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const int error =
      posix_spawn(&pid_, words[0], &files, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  errno = error;
  if (error != 0) throw FileFailure("start", argv[0]);
}

HelperProgram::~HelperProgram() {
  if (pid_ != 0) kill(pid_, SIGKILL);
  Wait();
}

bool HelperProgram::Reap(int options) {
  int status = 0;
  if (pid_ == 0) return true;
  if (TEMP_FAILURE_RETRY(waitpid(pid_, &status, options)) == 0) return false;
  pid_ = 0;
  exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return true;
}

bool HelperProgram::HasEnded() { return Reap(WNOHANG); }

int HelperProgram::Wait() {
  Reap(0);
  return exit_code_;
}

}  // namespace uiwire::cli
