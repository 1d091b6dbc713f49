#pragma once

#include <string>

#include "client/cli/session.h"

namespace uiwire::cli {

struct InspectOptions {
  std::string file;
  int port = 0;
  std::string page_folder;
};

// Serves the page until the program is ended. Loading the HTTP library would
// slow every command, so only `uiwire-inspect` has the server (server.cc), and
// `uiwire` hands its arguments over to that (hand_over.cc).
void RunInspector(Session& session, const InspectOptions& options);

}  // namespace uiwire::cli
