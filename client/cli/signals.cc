#include "client/cli/signals.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <thread>

namespace uiwire::cli {
namespace {

int caught_signals[2] = {-1, -1};

void OnSignal(int number) {
  const int saved = errno;
  const char byte = static_cast<char>(number);
  [[maybe_unused]] const ssize_t written = write(caught_signals[1], &byte, 1);
  errno = saved;
}

}  // namespace

void CatchSignals(std::initializer_list<int> signals) {
  if (caught_signals[0] < 0 &&
      pipe2(caught_signals, O_CLOEXEC | O_NONBLOCK) != 0)
    return;
  for (const int number : signals) signal(number, OnSignal);
}

int NextSignal(std::chrono::milliseconds limit) {
  pollfd readable = {caught_signals[0], POLLIN, 0};
  poll(&readable, 1, static_cast<int>(limit.count()));
  char byte = 0;
  return read(caught_signals[0], &byte, 1) == 1 ? byte : 0;
}

void ExitOnInterrupt(std::function<void()> tidy) {
  CatchSignals({SIGINT, SIGTERM});
  std::thread([tidy = std::move(tidy)] {
    int caught = 0;
    while (caught == 0) caught = NextSignal(std::chrono::hours(1));
    tidy();
    std::_Exit(128 + caught);
  }).detach();
}

}  // namespace uiwire::cli
