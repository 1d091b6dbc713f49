// uiwire: the command-line client.

#include <algorithm>
#include <iostream>

#include "client/cli/commands.h"
#include "client/cli/flow/arguments.h"
#include "client/cli/flow/command_line.h"
#include "client/cli/guard.h"
#include "client/cli/options.h"
#include "client/cli/print.h"
#include "service/base/memory.h"

namespace uiwire::cli {
namespace {

constexpr char kFooter[] = R"(Examples:
  uiwire devices
  uiwire map
  uiwire fill testid=email ada@example.com
  uiwire tap 'text=Sign in'
  uiwire wait text=Welcome --timeout 20s
  uiwire flow run login.yaml

Exit codes:
  0  success
  1  no match, or a timeout on a screen that could be read
  2  bad usage or input, or output that could not be written
  3  no service answers
  4  the device or adb has a problem
  5  refused: ambiguous, stale, not actionable, unsupported, leased or forbidden
  6  input was sent, and its outcome is unknown or wrong
  7  anything else)";

// The token itself is not an option, since anyone can read a command line.
void AddCredentialOptions(CLI::App& app, Credentials& credentials) {
  app.add_option_function<std::string>(
      "--token-file",
      [&](const std::string& path) {
        credentials.token.clear();
        credentials.token_file = path;
      },
      "A file with your token (UIWIRE_TOKEN_FILE, or UIWIRE_TOKEN itself)");
  app.add_flag_callback(
      "--tls", [&] { credentials.tls = true; },
      "Use TLS, trusting the system's roots (UIWIRE_TLS=1)");
  app.add_option("--tls-ca", credentials.ca_file,
                 "Use TLS, trusting this PEM file (UIWIRE_TLS_CA)");
  app.add_option("--tls-cert", credentials.cert_file,
                 "Your PEM certificate, for mutual TLS (UIWIRE_TLS_CERT)");
  app.add_option("--tls-key", credentials.key_file,
                 "Its private key (UIWIRE_TLS_KEY)");
}

// The first word that is neither a global option nor the value of one. Empty if
// something else comes first, such as --help.
std::string CommandNamed(const CLI::App& app,
                         const std::vector<std::string>& arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!arguments[i].starts_with('-')) return arguments[i];
    const std::string name = arguments[i].substr(0, arguments[i].find('='));
    const CLI::Option* option = app.get_option_no_throw(name);
    if (option == nullptr || option == app.get_help_ptr()) break;
    if (name == arguments[i] && option->get_items_expected_max() > 0) ++i;
  }
  return "";
}

bool HasCommand(CLI::App& app, const std::string& name) {
  return !app.get_subcommands(
                 [&](CLI::App* command) { return command->check_name(name); })
              .empty();
}

// CLI11 would only list every word as unexpected.
void CheckCommand(CLI::App& app, const std::string& name) {
  if (name.empty() || HasCommand(app, name)) return;
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({}))
    names.push_back(command->get_name());
  throw Failure(kBadInput, "`" + name + "` is not a command" +
                               flow::DidYouMean(name, names) +
                               "\n`uiwire --help` lists them.");
}

// Declaring them all takes longer than most take to run, so it stops once it
// has the one that is `wanted`. This is also their order in --help.
void AddCommands(CLI::App& app, Session& session, const std::string& wanted) {
  for (const auto add :
       {AddDeviceCommands, AddDoctorCommand,  AddAppCommands,
        AddReadCommands,   AddWaitCommand,    AddFileCommands,
        AddActCommands,    AddBatchCommand,   AddRulesCommand,
        AddFlowCommand,    AddLogsCommand,    AddRecordCommand,
        AddStateCommands,  AddShellCommands,  AddTasksCommand,
        AddMonitorCommand, AddResultCommands, AddInspectCommand,
        AddLeaseCommand,   AddAdbCommand}) {
    add(app, session);
    if (HasCommand(app, wanted)) return;
  }
  AddTokenCommand(app);
}

int Run(CLI::App& app, Session& session, std::vector<std::string> arguments) {
  app.fallthrough()->require_subcommand(0, 1);
  app.set_version_flag("--version", "uiwire " UIWIRE_VERSION);
  app.add_option("--address", session.address,
                 "The service, as [http[s]://]HOST:PORT or unix:PATH "
                 "(UIWIRE_ADDRESS, else "
                 "127.0.0.1:50051)")
      ->each([&](const std::string&) { session.has_address_option = true; });
  AddCredentialOptions(app, session.credentials);
  app.add_option("-s,--serial", session.serial,
                 "The device; not needed if there is only one")
      ->envname("ANDROID_SERIAL");
  app.add_option_function<std::string>(
      "--driver",
      [&](const std::string& name) {
        if (name == "auto") return;
        session.driver =
            static_cast<v1::Driver>(ParseEnum(*v1::Driver_descriptor(), name));
      },
      "The driver, in place of the service's choice");
  app.add_option("--lease", session.lease_id,
                 "The id of your lease on the device")
      ->envname("UIWIRE_LEASE_ID");
  app.add_option("--key", session.key,
                 "The idempotency key, which makes a rerun safe (a new one)");
  app.add_option_function<std::vector<std::string>>(
         "--label",
         [&](const std::vector<std::string>& labels) {
           for (const std::string& label : labels) {
             const size_t equals = label.find('=');
             if (equals == std::string::npos)
               throw CLI::ValidationError("--label takes KEY=VALUE");
             session.labels[label.substr(0, equals)] = label.substr(equals + 1);
           }
         },
         "Label the task, or list only tasks with this label")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  app.add_flag_callback(
      "--evidence", [&] { session.evidence = v1::EVIDENCE_ON_FAILURE; },
      "If a wait, action or batch fails, keep a screenshot, the tree and the "
      "log");
  app.add_flag_callback(
      "--trace", [&] { session.evidence = v1::EVIDENCE_EVERY_STEP; },
      "Keep those after every step too");
  app.add_flag("--devtools", session.devtools,
               "Read the pages in web views through DevTools, as css= does");
  app.add_flag("--json", session.json,
               "Print replies and errors as JSON, one a line");
  AddCommands(app, session, CommandNamed(app, arguments));
  app.footer(kFooter);

  try {
    arguments = flow::WithMaestrosForms(
        arguments, std::bind_front(HasCommand, std::ref(app)));
    CheckCommand(app, CommandNamed(app, arguments));
    std::ranges::reverse(arguments);  // As CLI11 takes them.
    app.parse(arguments);
    FlushOutput();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 && std::cout.flush() ? kOk : kBadInput;
  } catch (const Failure& failure) {
    if (*failure.what() != '\0')
      std::cerr << Printable(failure.what(), /*keep_lines=*/true) << "\n";
    return failure.code;
  }
  if (!app.get_subcommands().empty()) return kOk;
  std::cerr << app.help();
  return kBadInput;
}

}  // namespace
}  // namespace uiwire::cli

int main(int argc, char** argv) {
  if (argc > 3 && std::string(argv[1]) == uiwire::cli::kGuardArgument)
    return uiwire::cli::RunGuard(argv + 2);
  uiwire::service::KeepScreenSizedBuffers();
  uiwire::cli::Session session;
  CLI::App app("Reads and drives mobile screens through a uiwired service.",
               "uiwire");
  const int code = uiwire::cli::Run(app, session, {argv + 1, argv + argc});
  // Shutting gRPC down takes a tenth of a quick command's time, to no purpose.
  std::cout.flush();
  std::_Exit(code);
}
