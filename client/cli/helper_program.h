#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace uiwire::cli {

// One of our other programs, from the folder that this one is in. It is killed
// at the end, unless it has been let go.
class HelperProgram {
 public:
  // `input` becomes its standard input, and `output` its standard output and
  // error. It has a session of its own, so Ctrl-C is for its owner to pass on.
  // Throws Failure.
  HelperProgram(std::vector<std::string> argv, int input, int output);
  HelperProgram(const HelperProgram&) = delete;
  HelperProgram& operator=(const HelperProgram&) = delete;
  ~HelperProgram();

  bool HasEnded();
  // Returns its exit code, or 128 and the signal.
  int Wait();
  void LetGo() { pid_ = 0; }

 private:
  bool Reap(int options);

  pid_t pid_ = 0;  // Zero once it has been waited for.
  int exit_code_ = 0;
};

// Replaces this program with that one. Throws Failure.
[[noreturn]] void BecomeHelperProgram(std::vector<std::string> argv);

}  // namespace uiwire::cli
