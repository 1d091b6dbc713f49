// dump, find, map and screenshot.

#include <iostream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands.h"
#include "client/cli/options.h"
#include "client/cli/print.h"

namespace uiwire::cli {
namespace {

using Ui = v1::UiService::Stub;

void AddReadOptions(CLI::App& app, google::protobuf::Message& request) {
  AddField(app, request, "timeout", "Give up after this long (30s)");
  AddField(app, request, "max_age", "Accept a capture this old");
}

void AddDump(CLI::App& app, Session& session) {
  Command<v1::DumpRequest> dump(
      app, "dump", "Print the screen's hierarchy, as XML or a tree",
      "  uiwire dump > screen.xml\n  uiwire dump --tree --max-depth 6");
  AddField(dump.app, dump.request, "include_nodes", "Print a readable tree",
           "--tree");
  AddField(dump.app, dump.request, "max_depth",
           "Leave deeper nodes out of the tree");
  AddField(dump.app, dump.request, "max_nodes",
           "Stop the tree after this many nodes");
  AddReadOptions(dump.app, dump.request);
  dump.Run([&](const v1::DumpRequest& request) {
    const v1::DumpResponse reply = session.Call(&Ui::Dump, request);
    session.Check(RequireWhole(reply));
    session.Show(reply, [&] {
      WarnOfGaps(reply.snapshot());
      if (!request.include_nodes()) return WriteFile("-", reply.xml() + "\n");
      for (const v1::Node& node : reply.nodes()) {
        std::cout << std::string(2 * node.depth(), ' ')
                  << DescribeElement(node.element()) << "\n";
      }
      if (reply.truncated()) {
        std::cerr << reply.nodes_size() << " of " << reply.node_count()
                  << " nodes shown\n";
      }
    });
  });
}

void PrintFound(const v1::FindResponse& found) {
  WarnOfGaps(found.snapshot());
  for (const v1::Element& element : found.elements()) {
    std::cout << DescribeElement(element)
              << (element.locator().empty()
                      ? ""
                      : "  " + Printable(element.locator()))
              << "\n";
  }
  if (found.truncated()) {
    std::cerr << found.returned_count() << " of " << found.match_count()
              << " matches shown; raise --limit\n";
  }
}

void AddFind(CLI::App& app, Session& session) {
  Command<v1::FindRequest> find(
      app, "find", "List the elements that match",
      "  uiwire find 'text=Sign in'\n"
      "  uiwire find --class-name Button --enabled=false\n"
      "  uiwire find --role input --below text=Email\n"
      "  uiwire find --file screen.xml --text-contains Wi");
  AddSelectorOptions(find.app, *find.request.mutable_selector());
  AddField(find.app, find.request, "limit",
           "The most elements to print, up to 500 (50)");
  AddField(find.app, find.request, "include_locators",
           "Print a unique locator for each", "--locators");
  AddField(find.app, find.request, "saved_dump",
           "Search a saved dump; - is standard input", "-f,--file,--saved-dump")
      ->type_name("FILE");
  AddReadOptions(find.app, find.request);
  find.Run([&](v1::FindRequest& request) {
    if (request.has_saved_dump())
      request.set_saved_dump(ReadFile(request.saved_dump()));
    const v1::FindResponse found = session.Call(&Ui::Find, request);
    session.Check(RequireWhole(found));
    session.Show(found, [&] { PrintFound(found); });
    if (found.match_count() > 0) return;
    throw request.has_saved_dump() || found.snapshot().gaps().empty()
        ? Failure(kNotOnScreen, "no match")
        : Failure(kDeviceProblem, "no match in the part that was read");
  });
}

void AddMap(CLI::App& app, Session& session) {
  Command<v1::MapRequest> map(
      app, "map", "List what can be acted on, with refs and locators",
      "  uiwire map\n  uiwire tap @e3");
  AddReadOptions(map.app, map.request);
  map.Run([&](const v1::MapRequest& request) {
    const v1::MapResponse reply = session.Call(&Ui::Map, request);
    session.Show(reply, [&] {
      WarnOfGaps(reply.snapshot());
      std::vector<std::vector<std::string>> rows;
      for (const v1::MapEntry& entry : reply.entries()) {
        std::vector<std::string> traits(entry.states().begin(),
                                        entry.states().end());
        if (!entry.role().empty()) traits.insert(traits.begin(), entry.role());
        rows.push_back(
            {entry.ref(),
             absl::StrCat(entry.label(), entry.label().empty() ? "(" : " (",
                          absl::StrJoin(traits, ", "), ")"),
             entry.locator()});
      }
      PrintTable(rows);
      if (rows.empty()) std::cerr << "Nothing on the screen can be acted on.\n";
    });
  });
}

void AddScreenshot(CLI::App& app, Session& session) {
  Command<v1::ScreenshotRequest> shot(
      app, "screenshot", "Save a picture of the screen",
      "  uiwire screenshot screen.png\n"
      "  uiwire screenshot button.jpg --crop testid=submit");
  const auto path = std::make_shared<std::string>("screenshot.png");
  shot.app.add_option("FILE,-o,--output", *path,
                      "Where to save it; - is standard output");
  AddField(shot.app, shot.request, "selector", "Only this element", "--crop");
  AddField(shot.app, shot.request, "max_width",
           "Scale down to this many pixels across");
  AddField(shot.app, shot.request, "format",
           "png or jpeg (by the file's ending)");
  AddField(shot.app, shot.request, "timeout", "Give up after this long (30s)");
  shot.Run([&session, path](v1::ScreenshotRequest& request) {
    if (request.format() == v1::IMAGE_FORMAT_UNSPECIFIED &&
        (absl::EndsWithIgnoreCase(*path, ".jpg") ||
         absl::EndsWithIgnoreCase(*path, ".jpeg"))) {
      request.set_format(v1::IMAGE_FORMAT_JPEG);
    }
    v1::ScreenshotResponse reply = session.Call(&Ui::Screenshot, request);
    WriteFile(*path, reply.image());
    if (*path == "-") return;
    reply.clear_image();
    session.Show(reply, [&] {
      std::cout << "saved " << *path << " (" << reply.width() << "x"
                << reply.height() << ")\n";
    });
  });
}

}  // namespace

void AddReadCommands(CLI::App& app, Session& session) {
  AddDump(app, session);
  AddFind(app, session);
  AddMap(app, session);
  AddScreenshot(app, session);
}

}  // namespace uiwire::cli
