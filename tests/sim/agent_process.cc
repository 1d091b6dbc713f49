// `app_process`, which here runs only uiwire's agent: its life and its notices.
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tests/sim/io.h"
#include "tests/sim/process.h"
#include "tests/sim/servers.h"
#include "tests/sim/tools.h"

namespace uiwire::sim {
namespace {

// Android sends a window's content events no closer together than this.
constexpr Duration kEventThrottle = 100ms;

// Prints a notice for each change, until the agent is stopped or loses its
// input.
void PrintNotices(const ToolCall& call, int start) {
  const auto is_over = [&](PhoneState& state) {
    return state.agent.socket.empty() || state.agent.starts != start;
  };
  int version = -1;
  bool moves = false;
  size_t shown = 0;
  Instant quiet_until;
  for (int number = 0;;) {
    const auto has_news = [&](PhoneState& state) {
      return is_over(state) || state.android.version() != version;
    };
    if (!call.Await(has_news, Now() + (moves ? 20ms : 200ms)) ||
        HasHungUp(call.socket) || call.phone.With(is_over))
      return;
    const bool is_first = version < 0;
    const bool changed = call.phone.With([&](PhoneState& state) {
      const bool floods = state.faults.contains("notices-flood");
      const bool moved =
          std::exchange(moves, floods || state.android.changes_by_itself());
      const int before = std::exchange(version, state.android.version());
      if (before == version && !moved && !moves) return false;
      const size_t now = std::hash<std::string>()(AgentXml(state).value_or(""));
      return (std::exchange(shown, now) != now || floods) && !is_first &&
             !state.Strikes("notices-lost");
    });
    if (!changed) continue;
    const Instant due = call.Strikes("notices-late") ? Now() + 2s : quiet_until;
    if (!call.Await(is_over, due)) return;
    if (!call.Strikes("notices-flood")) quiet_until = Now() + kEventThrottle;
    call.Out(absl::StrCat("changed ", ++number, "\n"));
    call.phone.With([](PhoneState& state) { ++state.agent.notices; });
  }
}

}  // namespace

int RunAppProcess(const ToolCall& call) {
  constexpr int kAborted = 134;
  const ShellHome& home = call.phone.home();
  const bool has_dex = absl::StartsWith(
      ReadWholeFile(home.root.string() + home.ToPhone(call.classpath)),
      "dex\n");
  if (call.Strikes("linker-noise"))
    call.Out("WARNING: linker: libdvm.so has text relocations.\n");
  if (!has_dex || call.Arg(1) != "uiwire.agent.Main" ||
      !call.phone.With(
          [](PhoneState& state) { return state.options.runs_agent; })) {
    call.Err("Aborted\n");
    return kAborted;
  }
  const int start = call.phone.With([&](PhoneState& state) {
    if (std::exchange(state.automation_held, true)) return 0;
    state.agent.socket = call.Arg(2);
    return ++state.agent.starts;
  });
  if (start == 0) {
    call.Out("failed: already registered\n");
    return 1;
  }
  call.WatchStdin();
  call.Out("ready\n");
  PrintNotices(call, start);
  call.phone.With([&](PhoneState& state) {
    if (state.agent.starts == start) state.StopAgent();
  });
  return 0;
}

}  // namespace uiwire::sim
