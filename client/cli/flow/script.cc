#include "client/cli/flow/script.h"

#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/cli/flow/step_failure.h"

namespace uiwire::cli::flow {
namespace {

constexpr size_t kMostPrintedLines = 1000;

// Empty if the host has gone.
std::string Exchange(int socket, const std::string& request) {
  for (size_t sent = 0; sent < request.size();) {
    const ssize_t size = send(socket, request.data() + sent,
                              request.size() - sent, MSG_NOSIGNAL);
    if (size < 0 && errno != EINTR) return "";
    sent += std::max<ssize_t>(size, 0);
  }
  std::string reply;
  while (!reply.ends_with('\n')) {
    char piece[1 << 16];
    const ssize_t size = read(socket, piece, sizeof piece);
    if (size == 0 || (size < 0 && errno != EINTR)) return "";
    reply.append(piece, std::max<ssize_t>(size, 0));
  }
  return reply;
}

}  // namespace

void ScriptEngine::Start() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    throw StepFailure::Fatal(
        absl::StrCat("cannot start scripts: ", std::strerror(errno)));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  const char* argv[] = {"uiwire", "flow", kScriptHostCommand, nullptr};
  const int error = posix_spawn(&host_, "/proc/self/exe", &actions, nullptr,
                                const_cast<char**>(argv), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
  if (error == 0) return;
  close(socket_);
  host_ = 0;
  throw StepFailure::Fatal(
      absl::StrCat("cannot start scripts: ", std::strerror(error)));
}

int ScriptEngine::Stop() {
  if (!started()) return 0;
  close(socket_);
  int status = 0;
  waitpid(std::exchange(host_, 0), &status, 0);
  return status;
}

std::string ScriptEngine::Run(const std::string& source,
                              const Strings& variables, const Json& maestro) {
  if (!started()) Start();
  // In ASCII, since Duktape keeps an emoji as two surrogates.
  const std::string request =
      Json{{"source", source}, {"variables", variables}, {"maestro", maestro}}
          .dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
  const Json reply = Json::parse(Exchange(socket_, request + "\n"), nullptr,
                                 /*allow_exceptions=*/false);
  if (!reply.is_object()) {
    const int status = Stop();
    throw StepFailure::Fatal(
        WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM
            ? absl::StrCat("the script was stopped at its time limit of ",
                           kScriptSeconds, " s")
            : "the script was stopped at its memory limit of 64 MiB");
  }
  for (const Json& line : reply.value("printed", Json::array())) {
    if (printed_.size() < kMostPrintedLines && line.is_string())
      printed_.push_back(line);
  }
  if (!reply.contains("value"))
    throw StepFailure::Fatal(
        "the script failed: `" +
        absl::StrReplaceAll(TextOr(reply, "error", ""), {{"\n", " "}}) + "`");
  return TextOr(reply, "value", "");
}

}  // namespace uiwire::cli::flow
