// Runs tests, and shows where one that hangs is stuck.

#include <execinfo.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <thread>

#include "absl/debugging/symbolize.h"
#include "absl/synchronization/notification.h"
#include "gmock/gmock.h"

namespace uiwire::service::test {
namespace {

void PrintStack(int) {
  void* frames[64];
  const int depth = backtrace(frames, std::size(frames));
  for (int i = 2; i < depth; ++i) {
    char name[300] = "?";
    absl::Symbolize(frames[i], name, sizeof name);
    dprintf(STDERR_FILENO, "    %s\n", name);
  }
}

// CTest kills a test at 180 s, and keeps only what it had printed.
void PrintStacksIfHung(const absl::Notification& ended) {
  const auto* tests = testing::UnitTest::GetInstance();
  for (const testing::TestInfo* seen = nullptr;
       seen == nullptr || seen != tests->current_test_info();) {
    seen = tests->current_test_info();
    if (ended.WaitForNotificationWithTimeout(absl::Seconds(seen ? 160 : 1)))
      return;
  }
  signal(SIGUSR2, PrintStack);
  for (const auto& task :
       std::filesystem::directory_iterator("/proc/self/task")) {
    std::cerr << "Still running: thread " << task.path().filename() << "\n";
    tgkill(getpid(), std::stoi(task.path().filename()), SIGUSR2);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace

}  // namespace uiwire::service::test

int main(int argc, char** argv) {
  absl::InitializeSymbolizer(argv[0]);
  testing::InitGoogleMock(&argc, argv);
  absl::Notification ended;
  const std::jthread watchdog(uiwire::service::test::PrintStacksIfHung,
                              std::cref(ended));
  const int status = RUN_ALL_TESTS();
  ended.Notify();
  return status;
}
