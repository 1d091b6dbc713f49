// `uiwire flow run` and `uiwire flow check`.

#include <iostream>

#include "absl/strings/str_split.h"
#include "client/cli/commands.h"
#include "client/cli/flow/reports.h"
#include "client/cli/flow/script.h"
#include "client/cli/flow/suite.h"
#include "client/cli/options.h"
#include "service/base/text.h"

namespace uiwire::cli {
namespace {

struct FlowOptions {
  flow::Selection selection;
  flow::SuiteOptions suite;
  std::vector<std::string> variables;
  v1::AcquireLeaseRequest phones;
  int device_count = 0;
  std::vector<std::string> serials;
  std::vector<std::string> formats;
  std::string output;
};

template <typename Value>
CLI::Option* AddList(CLI::App& app, const std::string& names, Value& list,
                     const std::string& help) {
  return app.add_option(names, list, help)
      ->delimiter(',')
      ->allow_extra_args(false);
}

void AddSelectionOptions(CLI::App& app, FlowOptions& options) {
  app.add_option("PATH", options.selection.paths, "Flows, or folders of them")
      ->required();
  app.add_option("--config", options.selection.config,
                 "In place of the folder's config.yaml");
  AddList(app, "--include-tags", options.selection.include_tags,
          "Only flows with one of these tags");
  AddList(app, "--exclude-tags", options.selection.exclude_tags,
          "No flow with one of these tags");
  app.add_option("-e,--env", options.variables,
                 "A variable for the flows; may be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void AddRunOptions(CLI::App& app, FlowOptions& options) {
  CLI::Option* count =
      app.add_option(
             "--devices,--shard-split", options.device_count,
             "Lease this many phones, and deal the flows out among them (1)")
          ->check(CLI::Range(1, 1000));
  app.add_option_function<int>(
         "--shard-all",
         [&options](int phones) {
           options.device_count = phones;
           options.suite.on_every_phone = true;
         },
         "Lease this many phones, and run every flow on each")
      ->check(CLI::Range(1, 1000))
      ->excludes(count);
  AddList(app, "--device,--udid", options.serials, "Only these phones")
      ->type_name("SERIAL,...");
  v1::DeviceFilter& filter = *options.phones.mutable_filter();
  AddField(app, filter, "platform", "Only android or ios", "-p,--platform");
  AddField(app, filter, "model", "Only this model");
  AddField(app, filter, "os_version", "Only this release, such as 14");
  AddField(app, options.phones, "wait",
           "How long to wait for free phones (0s)");
  AddField(app, options.phones, "owner",
           "Shown to others as the phones' holder (USER)")
      ->envname("USER");
  app.add_option("--app", options.suite.apks,
                 "Install this APK first; repeat it for splits")
      ->check(CLI::ExistingFile)
      ->allow_extra_args(false);
  app.add_flag(
      "--strict", options.suite.run.strict,
      "Fail a step that picks among matches, or that cannot be verified");
  AddList(app, "--format", options.formats, "The reports to write (noop)")
      ->transform(CLI::IsMember({"junit", "html", "html-detailed", "noop"},
                                CLI::ignore_case));
  app.add_option("--output", options.output,
                 "The report's file (report.xml or report.html)");
  app.add_option("--test-suite-name", options.suite.name,
                 "Its title (Test Suite)");
  app.add_option(
         "--test-output-dir,--debug-output", options.suite.run.output_folder,
         "For screenshots, videos and the evidence of failures (flow-output)")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeFirst);
  app.add_flag("--flatten-debug-output")->group("");  // It is always flat.
}

flow::Workspace ReadOrRefuse(const flow::Selection& selection) {
  constexpr size_t kMostShown = 100;
  flow::Findings findings;
  flow::Workspace workspace = ReadWorkspace(selection, findings);
  for (const auto* lines : {&findings.warnings, &findings.mistakes}) {
    for (size_t i = 0; i < std::min(lines->size(), kMostShown); ++i)
      std::cerr << Printable(service::ValidUtf8((*lines)[i])) << "\n";
  }
  if (findings.mistakes.empty()) return workspace;
  throw Failure(kBadInput,
                service::Plural(findings.mistakes.size(), "mistake") +
                    "; nothing was run");
}

flow::Strings GivenVariables(const std::vector<std::string>& assignments) {
  flow::Strings variables;
  const auto split =
      [](const std::string& text) -> std::pair<std::string, std::string> {
    return absl::StrSplit(service::ValidUtf8(text), absl::MaxSplits('=', 1));
  };
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto [name, value] = split(*entry);
    if (name.starts_with("MAESTRO_") && !value.empty()) variables[name] = value;
  }
  for (const std::string& assignment : assignments) {
    if (assignment.find('=') == std::string::npos)
      throw Failure(kBadInput, "-e takes NAME=VALUE");
    const auto [name, value] = split(assignment);
    variables[name] = value;
  }
  return variables;
}

// The path of each report, by its ending. Their folders are made now, so that a
// bad path is refused before the run and not after it.
std::map<std::string, std::filesystem::path> PlanReports(
    const FlowOptions& options) {
  std::map<std::string, std::filesystem::path> reports;
  const std::filesystem::path given = options.output;
  for (const std::string& format : options.formats) {
    if (format != "noop") reports[format == "junit" ? ".xml" : ".html"] = given;
  }
  if (options.formats.empty() && !given.empty())
    reports[given.extension() == ".html" ? ".html" : ".xml"] = given;
  for (auto& [ending, path] : reports) {
    if (given.empty()) path = "report";
    if (given.empty() || reports.size() > 1) path.replace_extension(ending);
    const std::filesystem::path folder =
        std::filesystem::absolute(path).parent_path();
    std::error_code ignored;
    std::filesystem::create_directories(folder, ignored);
    if (access((folder / "").c_str(), W_OK) != 0)
      throw FileFailure("write", path);
    if (std::filesystem::is_directory(path, ignored))
      throw Failure(kBadInput, path.string() + " is a folder");
  }
  return reports;
}

HeldLeases TakePhones(Session& session, const FlowOptions& options,
                      size_t flows) {
  std::vector<std::string> held =
      absl::StrSplit(absl::NullSafeStringView(std::getenv("UIWIRE_LEASE_IDS")),
                     ' ', absl::SkipEmpty());
  if (!session.lease_id.empty()) held = {session.lease_id};
  if (!held.empty()) {
    if (options.device_count > std::ssize(held))
      throw Failure(kBadInput,
                    "--devices asks for more phones than the leases in the "
                    "environment have");
    if (options.device_count > 0) held.resize(options.device_count);
    return {session, held};
  }
  v1::AcquireLeaseRequest request = options.phones;
  request.mutable_filter()->mutable_serials()->Add(options.serials.begin(),
                                                   options.serials.end());
  if (options.serials.empty() && options.device_count <= 1 &&
      !session.serial.empty())
    request.mutable_filter()->add_serials(session.serial);
  const size_t wanted = options.device_count > 0
                            ? options.device_count
                            : std::max<size_t>(options.serials.size(), 1);
  request.set_count(options.suite.on_every_phone ? wanted
                                                 : std::min(wanted, flows));
  return {session, request};
}

void RunFlows(Session& session, FlowOptions& options) {
  if (session.json)
    throw Failure(kBadInput, "flows have no --json; use --format junit");
  const flow::Workspace workspace = ReadOrRefuse(options.selection);
  options.suite.variables = GivenVariables(options.variables);
  std::filesystem::path& folder = options.suite.run.output_folder;
  if (folder.empty())
    folder = workspace.output_folder.empty() ? "flow-output"
                                             : workspace.output_folder;
  const auto reports = PlanReports(options);

  flow::Secrets secrets;
  int caught_signal = 0;
  HeldLeases leases = TakePhones(session, options, workspace.size());
  const flow::SuiteResult result = RunSuite(
      session, leases, workspace, options.suite, secrets, caught_signal);
  for (const auto& [ending, path] : reports) {
    WriteFile(path, ending == ".xml" ? JunitReport(result, secrets)
                                     : HtmlReport(result, secrets));
    std::cout << "The report is in "
              << Printable(std::filesystem::absolute(path).string())
              << std::endl;
  }
  if (caught_signal != 0)
    throw Failure(static_cast<ExitCode>(128 + caught_signal), "");
  if (!std::ranges::all_of(result.flows, &flow::FlowResult::passed))
    throw Failure(kNotOnScreen, "");
}

}  // namespace

void AddFlowCommand(CLI::App& app, Session& session) {
  CLI::App& flows =
      *app.add_subcommand("flow", "Run and check flows in Maestro's YAML")
           ->require_subcommand(1);

  Command<FlowOptions> run(
      flows, "run", "Run flows; exit 0 if all pass, and 1 if one fails",
      "  uiwire flow run login.yaml -e EMAIL=ada@example.com\n"
      "  uiwire flow run flows --devices 4 --app app.apk --format junit,html");
  AddSelectionOptions(run.app, run.request);
  AddRunOptions(run.app, run.request);
  run.Run([&session](FlowOptions& options) { RunFlows(session, options); });

  Command<FlowOptions> check(
      flows, "check", "Read flows with no service; exit 0, or 2 for a mistake",
      "  uiwire flow check flows");
  AddSelectionOptions(check.app, check.request);
  check.Run([](const FlowOptions& options) {
    std::cout << "no mistake in " +
                     service::Plural(ReadOrRefuse(options.selection).size(),
                                     "flow") +
                     "\n";
  });

  flows.add_subcommand(flow::kScriptHostCommand)
      ->group("")
      ->callback(flow::RunScriptHost);
}

}  // namespace uiwire::cli
