#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace uiwire::sim {

// A child process in a session of its own. Destruction kills it, by its id.
class Process {
 public:
  struct Options {
    std::vector<std::string> argv;         // argv[0] is looked up on PATH.
    std::vector<std::string> environment;  // Empty inherits ours.
    int stdio[3] = {-1, -1, -1};           // -1 is /dev/null.
    std::string terminal;                  // If set, opened as all three.
    std::string directory;
  };

  explicit Process(const Options& options);
  Process(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void Signal(int signal) const;
  // The exit code, or 128 plus the signal.
  int Wait();
  bool HasExited();

 private:
  void Reap(int flags);

  pid_t pid_ = 0;
  std::optional<int> status_;
};

// Empty if `name` is not on PATH.
std::filesystem::path FindProgram(const std::string& name);
// A program that was built beside this one.
std::filesystem::path SiblingProgram(const std::string& name);

// A new folder, removed with all that is in it on destruction.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder();
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

std::string ReadWholeFile(const std::filesystem::path& path);

}  // namespace uiwire::sim
