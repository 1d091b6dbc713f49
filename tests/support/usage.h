#pragma once

#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "tests/sim/process.h"

namespace uiwire::service::test {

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

inline double CpuSeconds(pid_t pid) {
  const std::vector<std::string> fields = absl::StrSplit(
      sim::ReadWholeFile(absl::StrFormat("/proc/%d/stat", pid)), ' ');
  return (std::stod(fields[13]) + std::stod(fields[14])) / sysconf(_SC_CLK_TCK);
}

inline int OpenDescriptors(pid_t process) {
  return std::distance(std::filesystem::directory_iterator(
                           absl::StrCat("/proc/", process, "/fd")),
                       {});
}

}  // namespace uiwire::service::test
