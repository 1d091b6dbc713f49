#pragma once

#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/sim/process.h"

namespace uiwire::test {

// What a process is using, from /proc.

// A number in its status file, such as `Threads`.
inline double StatusOfProcess(pid_t process, const std::string& key) {
  const std::string status =
      sim::ReadWholeFile(absl::StrCat("/proc/", process, "/status"));
  return std::stod(status.substr(status.find(key + ":") + key.size() + 1));
}

inline double PeakMegabytes(pid_t process) {
  return StatusOfProcess(process, "VmHWM") / 1000;
}

inline int OpenDescriptors(pid_t process) {
  return std::distance(std::filesystem::directory_iterator(
                           absl::StrCat("/proc/", process, "/fd")),
                       {});
}

}  // namespace uiwire::test
