#include <unistd.h>

#include <filesystem>
#include <iostream>

#include "absl/strings/match.h"
#include "client/cli/commands.h"
#include "client/cli/options.h"
#include "client/cli/print.h"
#include "client/cli/transfer.h"
#include "uiwire/v1/file.grpc.pb.h"

namespace uiwire::cli {
namespace {

using Files = v1::FileService::Stub;

template <typename Request>
struct FileCommand : Command<Request> {
  using Command<Request>::Command;

  // After any argument that comes before it.
  CLI::Option* AddPath() {
    AddField(this->app, this->request, "timeout", "Give up after this long");
    if constexpr (requires { this->request.if_sha256(); }) {
      AddField(this->app, this->request, "if_sha256",
               "Only if the file has this hash; '' if it must not exist");
    }
    return AddField(this->app, this->request, "path",
                    "An absolute path on the phone", "PATH")
        ->required();
  }

  // An argument that names a file on this machine.
  std::shared_ptr<std::string> AddLocal(const std::string& name,
                                        const std::string& help,
                                        const std::string& usual = "") {
    auto local = std::make_shared<std::string>(usual);
    this->app.add_option(name, *local, help)->required(usual.empty());
    return local;
  }
};

template <typename Response>
void ShowWritten(Session& session, const Response& reply) {
  session.Show(reply, [&] {
    if (reply.replayed()) std::cerr << kReplayed;
    std::cout << Printable(reply.summary()) << "\n";
  });
}

void AddFileReads(CLI::App& files, Session& session) {
  FileCommand<v1::ListFilesRequest> list(
      files, "list", "List a folder, or the roots",
      "  uiwire files list /sdcard/Download --glob '*.pdf'");
  list.AddPath()->required(false);
  AddField(list.app, list.request, "glob", "Only names that match");
  AddField(list.app, list.request, "recursive", "The folders below too",
           "-r,--recursive");
  list.Run([&session](v1::ListFilesRequest& request) {
    request.set_page_size(1000);
    do {
      const v1::ListFilesResponse page =
          session.Call(&Files::ListFiles, request);
      session.Show(page, [&] {
        std::vector<std::vector<std::string>> rows;
        for (const v1::FileInfo& file : page.files()) {
          rows.push_back(
              {file.kind() == v1::FILE_KIND_FILE
                   ? FormatSize(file.size())
                   : ShortName(*v1::FileKind_descriptor(), file.kind()),
               FormatTime(file.modified_at()), file.path()});
        }
        PrintTable(rows);
      });
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
  });

  FileCommand<v1::ReadFileRequest> read(
      files, "read", "Print a file, or a part of one",
      "  uiwire files read /sdcard/Download/log.txt");
  read.AddPath();
  AddField(read.app, read.request, "offset", "Skip this many bytes");
  AddField(read.app, read.request, "length", "At most this many bytes");
  read.Run([&session](const v1::ReadFileRequest& request) {
    const v1::ReadFileResponse reply = session.Call(&Files::ReadFile, request);
    session.Show(reply, [&] {
      WriteFile("-", isatty(STDOUT_FILENO) != 0
                         ? Printable(reply.content(), true)
                         : reply.content());
    });
  });

  FileCommand<v1::DownloadFileRequest> pull(
      files, "pull", "Copy a file of any size from the phone",
      "  uiwire files pull /sdcard/Download/run.mp4");
  pull.AddPath();
  pull.Run([&session, local = pull.AddLocal(
                          "TO", "A file or folder here (this one), or -", ".")](
               const v1::DownloadFileRequest& request) {
    const v1::FileInfo file = Download(session, request, *local);
    if (*local != "-")
      session.Show(file, [&] {
        std::cout << "pulled " << Printable(file.path()) << ", "
                  << FormatSize(file.size()) << "\n";
      });
  });

  FileCommand<v1::SearchFilesRequest> search(
      files, "search", "Print the lines that hold a text",
      "  uiwire files search FATAL /sdcard/Download --glob '*.log'");
  AddField(search.app, search.request, "text", "Literal text", "TEXT")
      ->required();
  search.AddPath();
  AddField(search.app, search.request, "glob",
           "Only in files whose names match");
  AddField(search.app, search.request, "ignore_case",
           "Ignore the case of ASCII letters", "-i,--ignore-case");
  AddField(search.app, search.request, "limit",
           "The most lines, up to 1000 (100)");
  search.Run([&session](const v1::SearchFilesRequest& request) {
    const v1::SearchFilesResponse found =
        session.Call(&Files::SearchFiles, request);
    session.Show(found, [&] {
      for (const v1::FileMatch& match : found.matches())
        std::cout << Printable(match.path()) << ":" << match.line_number()
                  << ":" << Printable(match.line()) << "\n";
      if (found.truncated()) std::cerr << "There are more; raise --limit.\n";
      if (found.skipped_count() > 0)
        std::cerr << "Binary, large or unreadable, and so not searched: "
                  << found.skipped_count() << "\n";
    });
    if (found.matches().empty()) throw Failure(kNotOnScreen, "");
  });
}

void AddFileWrites(CLI::App& files, Session& session) {
  FileCommand<v1::WriteFileRequest> write(
      files, "write", "Create or replace a small file",
      "  uiwire files write /sdcard/Download/mode.txt fast");
  write.AddPath();
  AddField(write.app, write.request, "content", "All that it will hold", "TEXT")
      ->required();
  write.Run([&session](const v1::WriteFileRequest& request) {
    ShowWritten(session, session.Call(&Files::WriteFile, request));
  });

  FileCommand<v1::UploadFileRequest> push(
      files, "push", "Copy a file of any size to the phone",
      "  uiwire files push video.mp4 /sdcard/Download/");
  const auto source = push.AddLocal("FROM", "A file here, or -");
  push.AddPath();
  push.Run([&session, source](v1::UploadFileRequest& request) {
    if (absl::EndsWith(request.path(), "/") && *source != "-")
      request.mutable_path()->append(std::filesystem::path(*source).filename());
    ShowWritten(session, Upload(session, request, *source));
  });

  FileCommand<v1::EditFileRequest> edit(
      files, "edit", "Replace a text in a file",
      "  uiwire files edit /sdcard/Download/mode.txt fast slow");
  edit.AddPath();
  AddField(edit.app, edit.request, "old_text", "It must occur once", "OLD")
      ->required();
  AddField(edit.app, edit.request, "new_text", "What takes its place", "NEW")
      ->required();
  AddField(edit.app, edit.request, "replace_all", "Replace every occurrence",
           "--all");
  edit.Run([&session](const v1::EditFileRequest& request) {
    ShowWritten(session, session.Call(&Files::EditFile, request));
  });

  FileCommand<v1::PatchFileRequest> patch(
      files, "patch", "Apply a unified diff to a file",
      "  diff -u old new | uiwire files patch /sdcard/Download/app.conf");
  patch.AddPath();
  patch.Run(
      [&session, diff = patch.AddLocal("DIFF", "A file here (standard input)",
                                       "-")](v1::PatchFileRequest& request) {
        request.set_diff(ReadFile(*diff));
        ShowWritten(session, session.Call(&Files::PatchFile, request));
      });
}

}  // namespace

void AddFileCommands(CLI::App& app, Session& session) {
  CLI::App& files =
      *app.add_subcommand(
              "files", "List, read, search, copy or change the phone's files")
           ->require_subcommand(1);
  AddFileReads(files, session);
  AddFileWrites(files, session);
}

}  // namespace uiwire::cli
