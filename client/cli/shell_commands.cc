#include <iostream>

#include "client/cli/commands.h"
#include "client/cli/options.h"
#include "client/cli/print.h"
#include "uiwire/v1/command.grpc.pb.h"

namespace uiwire::cli {
namespace {

using Commands = v1::CommandService::Stub;

// Prints the command's output, and exits as it did.
template <typename Request, typename Response>
void RunsOnThePhone(Command<Request>& command, Session& session,
                    Session::Method<Commands, Request, Response> method) {
  AddField(command.app, command.request, "timeout", "Kill it after this long");
  AddField(command.app, command.request, "max_output_bytes",
           "The most to keep of each stream (65536)");
  AddField(command.app, command.request, "background",
           "Print its task's id, and do not wait");
  command.Run([&session, method](const Request& request) {
    const Response reply = session.Call(method, request);
    session.Show(reply, [&] {
      if (reply.replayed()) std::cerr << kReplayed;
      if (request.background()) std::cout << reply.task_id() << "\n";
      PrintCommandOutput(reply.result());
    });
    if (reply.result().exit_code() != 0)
      throw Failure(static_cast<ExitCode>(reply.result().exit_code()), "");
  });
}

}  // namespace

void AddShellCommands(CLI::App& app, Session& session) {
  Command<v1::ExecRequest> exec(
      app, "exec", "Run a command on the phone, and exit as it does",
      "  uiwire exec 'logcat -d | tail'");
  AddField(exec.app, exec.request, "command", "Shell source, as one argument",
           "COMMAND")
      ->required();
  AddField(exec.app, exec.request, "working_directory",
           "The folder to start in", "--in");
  RunsOnThePhone(exec, session, &Commands::Exec);

  Command<v1::ListTemplatesRequest> list(
      app, "templates", "List the commands that the operator has preset",
      "  uiwire templates");
  list.Run([&session](const v1::ListTemplatesRequest& request) {
    const v1::ListTemplatesResponse reply =
        session.Call(&Commands::ListTemplates, request);
    session.Show(reply, [&] {
      std::vector<std::vector<std::string>> rows = {
          {"ID", "DESCRIPTION", "COMMAND"}};
      for (const v1::CommandTemplate& preset : reply.templates())
        rows.push_back({preset.id(), preset.description(), preset.command()});
      PrintTable(rows);
    });
  });

  Command<v1::RunTemplateRequest> run(
      app, "run", "Run a preset command, and exit as it does",
      "  uiwire run logs");
  AddField(run.app, run.request, "template_id",
           "As `uiwire templates` lists it", "ID")
      ->required();
  RunsOnThePhone(run, session, &Commands::RunTemplate);

  Command<v1::RunTestRequest> test(app, "test",
                                   "Run the preset tests, and exit as they do",
                                   "  uiwire test --timeout 2m");
  AddField(test.app, test.request, "template_id", "The template (test)", "ID");
  RunsOnThePhone(test, session, &Commands::RunTest);
}

}  // namespace uiwire::cli
