// tasks and monitor.

#include <sys/ioctl.h>
#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <iostream>
#include <thread>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "client/cli/artifacts.h"
#include "client/cli/commands.h"
#include "client/cli/options.h"
#include "client/cli/print.h"

namespace uiwire::cli {
namespace {

std::string FormatElapsed(const v1::TaskInfo& task, double since) {
  return task.has_elapsed()
             ? absl::StrFormat("%.1fs", ToSeconds(task.elapsed()) + since)
             : "unknown";
}

using Tasks = v1::TaskService::Stub;
using Row = std::vector<std::string>;

Row TaskHeader() {
  return {"TASK",    "DEVICE",  "KIND",  "STATE",
          "STARTED", "ELAPSED", "DOING", "LAST SAW"};
}

// A command that exits with an error has still done as it was asked.
std::string FormatState(const v1::TaskInfo& task) {
  const std::string state =
      ShortName(*v1::TaskState_descriptor(), task.state());
  return task.exit_code() == 0
             ? state
             : absl::StrCat(state, "(exit=", task.exit_code(), ")");
}

// `since` is how long ago the task was like this.
Row TaskRow(const v1::TaskInfo& task, double since = 0) {
  const std::string& news =
      task.has_ended_at() ? task.summary() : task.observed();
  return {task.task_id(),
          task.serial(),
          ShortName(*v1::TaskKind_descriptor(), task.kind()),
          FormatState(task),
          absl::StrReplaceAll(FormatTime(task.created_at()), {{" ", "T"}}),
          FormatElapsed(task, since),
          task.step() > 0
              ? absl::StrFormat("step %d of %d", task.step(), task.step_count())
              : task.description(),
          news.substr(0, news.find('\n'))};
}

void PrintTask(const v1::TaskInfo& task) {
  std::vector<Row> rows = {{"task", task.task_id()},
                           {"device", task.serial()},
                           {"state", FormatState(task)},
                           {"asked", task.description()},
                           {"began", FormatTime(task.created_at())},
                           {"took", FormatElapsed(task, 0)}};
  for (const auto& [key, value] :
       std::map(task.labels().begin(), task.labels().end())) {
    rows.push_back({"label", absl::StrCat(key, "=", value)});
  }
  for (const std::string& line : task.progress()) rows.push_back({"saw", line});
  for (const v1::Artifact& file : task.artifacts())
    rows.push_back({"kept", file.name() + ", " + FormatSize(file.size())});
  PrintTable(rows);
  for (const v1::StepResult& step : task.results()) {
    PrintStepLine(step);
    PrintCommandOutput(step.command());
  }
  if (!task.has_error()) return;
  std::cout << absl::StripPrefix(v1::Reason_Name(task.error().reason()),
                                 "REASON_")
            << ": " << Printable(task.summary(), /*keep_lines=*/true) << "\n";
}

void AddList(CLI::App& tasks, Session& session) {
  Command<v1::ListTasksRequest> list(
      tasks, "list", "List tasks, the newest first",
      "  uiwire tasks list --state failed --label job=nightly");
  AddField(list.app, list.request, "state",
           "queued, running, succeeded, failed or cancelled");
  AddField(list.app, list.request, "reason",
           "Only failures with this reason, such as timeout");
  AddField(list.app, list.request, "text",
           "Only with this in the id, device, description, outcome or a label");
  AddField(list.app, list.request, "created_after",
           "Only those that began then or later, as in 10m or 2026-01-31",
           "--since");
  AddField(list.app, list.request, "page_size",
           "The most to list, up to 1000 (100)", "--limit");
  AddField(list.app, list.request, "page_token",
           "Go on from an earlier listing");
  const auto run = [&session](v1::ListTasksRequest& request) {
    const v1::ListTasksResponse page = session.Call(&Tasks::ListTasks, request);
    session.Show(page, [&] {
      std::vector<Row> rows = {TaskHeader()};
      for (const v1::TaskInfo& task : page.tasks())
        rows.push_back(TaskRow(task));
      PrintTable(rows);
      if (!page.next_page_token().empty())
        std::cerr << "more: --page-token " << page.next_page_token() << "\n";
    });
  };
  list.Run(run);
  tasks.callback([&tasks, run, request = list.owner] {
    if (tasks.get_subcommands().empty()) run(*request);
  });
}

void AddTaskCommands(CLI::App& tasks, Session& session) {
  Command<v1::GetTaskRequest> show(
      tasks, "show", "Show one task in full",
      "  uiwire tasks show ID --xml | uiwire find --file - role=button");
  AddField(show.app, show.request, "task_id", "The task", "ID")->required();
  const CLI::Option* xml = show.app.add_flag("--xml")->description(
      "Print only the last screen of a failed task");
  const auto folder = std::make_shared<std::string>();
  show.app
      .add_option(
          "--save", *folder,
          "Write its screenshots, trees, logs and films into this folder")
      ->type_name("DIR");
  show.Run([&session, xml, folder](const v1::GetTaskRequest& request) {
    if (!folder->empty()) {
      const v1::TaskInfo task =
          GetTaskWithArtifacts(session, request.task_id());
      session.Show(task, [&] { PrintTask(task); });
      return SaveArtifacts(session, task, *folder);
    }
    const v1::TaskInfo task = session.Call(&Tasks::GetTask, request).task();
    if (xml->count() == 0) return session.Show(task, [&] { PrintTask(task); });
    if (task.last_xml().empty())
      throw Failure(kOtherFailure, "this task kept no screen");
    WriteFile("-", task.last_xml() + "\n");
  });

  Command<v1::WaitTaskRequest> wait(
      tasks, "wait", "Wait for a task to end, and exit as it did",
      "  uiwire tasks wait \"$(uiwire batch --background flow.json)\"");
  AddField(wait.app, wait.request, "task_id", "The task", "ID")->required();
  wait.Run([&session](const v1::WaitTaskRequest& request) {
    v1::TaskInfo task;
    while (!task.has_ended_at())
      task = session.Call(&Tasks::WaitTask, request).task();
    session.Show(task, [&] { PrintTask(task); });
    if (task.has_error())
      throw Failure(ExitCodeFor(task.error()), task.error().remedy());
  });

  Command<v1::CancelTaskRequest> cancel(tasks, "cancel", "Stop a task",
                                        "  uiwire tasks cancel ID");
  AddField(cancel.app, cancel.request, "task_id", "The task", "ID")->required();
  cancel.Run([&session](const v1::CancelTaskRequest& request) {
    const v1::TaskInfo task = session.Call(&Tasks::CancelTask, request).task();
    session.Show(task, [&] { PrintTable({TaskRow(task)}); });
  });
}

// The live tasks and the last few to end, redrawn in place on a terminal.
class Dashboard {
 public:
  Dashboard()
      : painter_([this](const std::stop_token& stop) {
          std::unique_lock lock(mutex_);
          while (!never_.wait_for(lock, stop, std::chrono::milliseconds(200),
                                  [&] { return stop.stop_requested(); })) {
            Paint();
          }
        }) {}

  void Update(const v1::TaskInfo& task) {
    constexpr size_t kEndsShown = 5;
    const std::lock_guard lock(mutex_);
    const auto key = std::pair(FormatTime(task.created_at()), task.task_id());
    if (!task.has_ended_at()) {
      live_[key] = {task, Clock::now()};
      return;
    }
    live_.erase(key);
    ended_.push_front(task);
    if (ended_.size() > kEndsShown) ended_.pop_back();
  }

  // The live tasks are about to be sent again, or cannot be known.
  void Reset(const std::string& notice) {
    const std::lock_guard lock(mutex_);
    live_.clear();
    notice_ = notice;
  }
  void ClearNotice() {
    const std::lock_guard lock(mutex_);
    notice_.clear();
  }

 private:
  using Clock = std::chrono::steady_clock;

  void Paint() const {
    winsize window = {.ws_row = 24};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    std::vector<Row> rows = {TaskHeader()};
    for (const auto& [key, seen] : live_) {
      if (rows.size() + ended_.size() + 3 >=
          std::max<size_t>(window.ws_row, 10))
        break;
      rows.push_back(TaskRow(
          seen.first,
          std::chrono::duration<double>(Clock::now() - seen.second).count()));
    }
    for (const v1::TaskInfo& task : ended_) rows.push_back(TaskRow(task));
    // Home, erase, and no wrapping while the table is drawn.
    std::cout << "\x1b[H\x1b[J\x1b[?7l"
              << (notice_.empty() ? absl::StrCat(live_.size(), " live")
                                  : notice_)
              << "\n";
    PrintTable(rows);
    std::cout << "\x1b[?7h" << std::flush;
  }

  std::mutex mutex_;
  std::condition_variable_any never_;
  std::map<std::pair<std::string, std::string>,
           std::pair<v1::TaskInfo, Clock::time_point>>
      live_;
  std::deque<v1::TaskInfo> ended_;
  std::string notice_;
  std::jthread painter_;
};

void Monitor(Session& session, const v1::WatchTasksRequest& request) {
  std::optional<Dashboard> dashboard;
  if (!session.json && isatty(STDOUT_FILENO) != 0) dashboard.emplace();
  constexpr char kLost[] = "The service has stopped answering; waiting for it.";
  bool has_synced = false;
  bool is_lost = false;
  const auto show = [&](const v1::WatchTasksResponse& event) {
    has_synced |= event.synced();
    if (event.synced() && std::exchange(is_lost, false))
      dashboard ? dashboard->ClearNotice()
                : void(std::cerr << "The service is back.\n");
    session.Show(event, [&] {
      if (event.has_synced()) return;
      const v1::TaskInfo& task = event.has_started() ? event.started()
                                 : event.has_ended() ? event.ended()
                                                     : event.progress();
      dashboard ? dashboard->Update(task) : PrintTable({TaskRow(task)});
    });
  };
  while (true) {
    try {
      return session.Follow(&Tasks::WatchTasks, request, show,
                            /*waits_for_service=*/is_lost);
    } catch (const Failure& failure) {
      if (failure.code != kNoService || !has_synced) throw;
    }
    if (!std::exchange(is_lost, true))
      dashboard ? dashboard->Reset(kLost) : void(std::cerr << kLost << "\n");
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

}  // namespace

void AddTasksCommand(CLI::App& app, Session& session) {
  CLI::App& tasks =
      *app.add_subcommand("tasks", "List, show, wait for or cancel tasks");
  AddList(tasks, session);
  AddTaskCommands(tasks, session);

  Command<v1::WatchTasksRequest> monitor(
      app, "monitor", "Show tasks live, until interrupted",
      "  uiwire monitor --label job=nightly");
  monitor.Run([&session](const v1::WatchTasksRequest& request) {
    Monitor(session, request);
  });
}

}  // namespace uiwire::cli
