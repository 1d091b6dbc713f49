#include "client/cli/commands.h"
#include "client/cli/inspector/inspector.h"
#include "client/cli/options.h"

namespace uiwire::cli {

void AddInspectCommand(CLI::App& app, Session& session) {
  Command<InspectOptions> inspect(
      app, "inspect", "Serve a page for finding locators and watching tasks",
      "  uiwire inspect\n  uiwire inspect screen.xml");
  inspect.app.add_option("FILE", inspect.request.file,
                         "A saved dump to open, in place of a device");
  inspect.app
      .add_option("--port", inspect.request.port,
                  "The port on 127.0.0.1 (any that is free)")
      ->check(CLI::Range(0, 65535));
  inspect.app
      .add_option("--page", inspect.request.page_folder,
                  "Serve the page's files from this folder, to work on them")
      ->check(CLI::ExistingDirectory);
  inspect.Run(std::bind_front(RunInspector, std::ref(session)));
}

}  // namespace uiwire::cli
