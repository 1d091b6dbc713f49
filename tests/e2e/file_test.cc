#include <fstream>
#include <future>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "service/base/digest.h"
#include "tests/e2e/fixture.h"
#include "uiwire/v1/command.grpc.pb.h"
#include "uiwire/v1/file.grpc.pb.h"

namespace uiwire::service::test {
namespace {

namespace fs = std::filesystem;
using Files = v1::FileService::Stub;
using Commands = v1::CommandService::Stub;

// The parameter is the API level: 23 has only the oldest protocols.
class FileTest : public ServiceTest, public testing::WithParamInterface<int> {
 protected:
  void SetUp() override {
    const std::string templates = rig_.rack().folder() / "templates.json";
    std::ofstream(templates)
        << R"({"templates": [{"id": "test", "command": "echo passed; exit 3"},
                                                   {"id": "slow", "command": "sleep 100", "timeout": "0.5s"}]})";
    Begin({.sdk = GetParam()},
          {"--file_roots=/sdcard/Download", "--allow_shell",
           "--command_templates=" + templates});
    root_ = phone_->home().root / "sdcard/Download";
  }

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Ask(
      grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                   Response*),
      const std::string& text) {
    return rig_.Call(method, Proto<Request>(absl::StrReplaceAll(
                                 text, {{"~", "/sdcard/Download"}})));
  }

  void Put(const std::string& name, const std::string& content) {
    fs::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << content;
  }
  std::string Get(const std::string& name) {
    return sim::ReadWholeFile(root_ / name);
  }
  size_t CountFiles() {
    return std::distance(fs::directory_iterator(root_), {});
  }

  std::vector<std::string> Listed(const std::string& text) {
    std::vector<std::string> paths;
    std::string token;
    do {
      const auto page =
          Must(Ask(&Files::ListFiles,
                   text + " page_size: 2 page_token: '" + token + "'"));
      for (const v1::FileInfo& file : page.files())
        paths.push_back(
            absl::StrReplaceAll(file.path(), {{"/sdcard/Download", "~"}}));
      token = page.next_page_token();
    } while (!token.empty());
    return paths;
  }

  // Starts to replace `a`, calls `meanwhile` once the phone has a temporary
  // file, and then ends the stream.
  absl::Status UploadAround(
      const std::function<void(grpc::ClientContext&)>& meanwhile,
      bool last = true) {
    grpc::ClientContext context;
    v1::UploadFileResponse response;
    const auto stream = Files(rig_.channel()).UploadFile(&context, &response);
    stream->Write(Proto<v1::UploadFileRequest>(
        "path: '/sdcard/Download/a' content: 'new'"));
    PollUntil([&] { return CountFiles() == 2; });
    meanwhile(context);
    stream->WriteLast(Proto<v1::UploadFileRequest>(last ? "last: true" : ""),
                      {});
    absl::Status outcome = FromGrpc(stream->Finish());
    PollUntil([&] { return CountFiles() == 1; });
    return outcome;
  }

  Output Cli(std::vector<std::string> argv, const std::string& input = "") {
    argv.insert(argv.begin(),
                {sim::SiblingProgram("uiwire"), "--address", rig_.address()});
    return RunProgram(argv, input);
  }

  fs::path root_;
};

INSTANTIATE_TEST_SUITE_P(Android, FileTest, testing::Values(23, 34));

TEST_F(ServiceTest, FilesAndCommandsAreOffUntilAFlagTurnsThemOn) {
  EXPECT_THAT(rig_.Call(&Files::ListFiles, v1::ListFilesRequest()),
              FailsWith(v1::REASON_FORBIDDEN, "--file_roots"));
  EXPECT_THAT(rig_.Call(&Files::EditFile, v1::EditFileRequest()),
              FailsWith(v1::REASON_FORBIDDEN, "--file_roots"));
  EXPECT_THAT(rig_.Call(&Commands::Exec, v1::ExecRequest()),
              FailsWith(v1::REASON_FORBIDDEN, "--allow_shell"));
  EXPECT_THAT(rig_.Call(&Commands::RunTest, v1::RunTestRequest()),
              FailsWith(v1::REASON_FORBIDDEN, "--command_templates"));
  EXPECT_EQ(Streams(), 0);
}

TEST_P(FileTest, ListsReadsAndSearches) {
  Put("b.log", "one\r\nFATAL two\r\nfatal three");
  Put("deep/a.log", "FATAL");
  Put("c.bin", std::string("FATAL\0", 6));
  EXPECT_THAT(Listed(""), ElementsAre("~"));
  EXPECT_THAT(Listed("path: '~/'"),
              ElementsAre("~/b.log", "~/c.bin", "~/deep"));
  EXPECT_THAT(Listed("path: '~' glob: '**/*.log'"),
              ElementsAre("~/b.log", "~/deep/a.log"));
  EXPECT_THAT(Ask(&Files::ListFiles, "path: '~/none'"),
              FailsWith(v1::REASON_REMOTE_FILE_NOT_FOUND, "none"));

  const auto part =
      Must(Ask(&Files::ReadFile, "path: '~/b.log' offset: 5 length: 5"));
  EXPECT_EQ(part.content(), "FATAL");
  EXPECT_TRUE(part.truncated());
  EXPECT_EQ(part.file().size(), 27);
  EXPECT_THAT(Ask(&Files::ReadFile, "path: '~/deep'"),
              FailsWith(v1::REASON_INVALID_ARGUMENT, "is a folder"));
  EXPECT_THAT(Ask(&Files::ReadFile, "path: '~/b.log' max_reply_bytes: 9"),
              FailsWith(v1::REASON_TOO_LARGE, "27 bytes"));

  const auto found = Must(Ask(&Files::SearchFiles, "path: '~' text: 'FATAL'"));
  ASSERT_THAT(found.matches(), SizeIs(2));
  EXPECT_EQ(found.matches(0).line(), "FATAL two");
  EXPECT_EQ(found.matches(0).line_number(), 2);
  EXPECT_EQ(found.skipped_count(), 1);
  EXPECT_TRUE(
      Must(Ask(&Files::SearchFiles,
               "path: '~/b.log' text: 'Fatal' ignore_case: true limit: 1"))
          .truncated());
}

TEST_P(FileTest, ASearchOfManyFilesFindsWhatASearchOfEachWould) {
  for (int i = 0; i < 100; ++i) Put(absl::StrCat("logs/", i), "a.b fatal");
  const std::vector<std::string> names = {"-v", "it's $(id)", "latin",
                                          "logs/7:0", "x\n./logs/8:0\n"};
  for (const std::string& name : names)
    Put(name, name == "latin" ? "caf\xE9\n^[a*]\\ FATAL$" : "^[a*]\\ FATAL$");
  Put("logs/7", "one\r\n^[a*]\\ FATAL$\r\n");
  Put("logs/8", "^[a*]\\ FATAL$");
  Put("binary", std::string("\0", 1));
  for (const char* search : {R"(text: '^[a*]\\ FATAL$')", "text: '*]'",
                             "text: 'Fatal$' ignore_case: true"}) {
    const auto found =
        Must(Ask(&Files::SearchFiles, absl::StrCat("path: '~' ", search)));
    EXPECT_THAT(found.matches(), SizeIs(names.size() + 2)) << search;
    EXPECT_EQ(found.skipped_count(), 1) << search;
  }
}

TEST_P(FileTest, OnlyAPushThatShowsNoHashGoesWithoutOne) {
  for (const char letter : {'a', 'b'}) {
    const std::string content(9 << 20, letter);
    const Output run =
        Cli({"files", "push", "-", "/sdcard/Download/a"}, content);
    EXPECT_EQ(run.exit_code, 0) << run.err;
    EXPECT_TRUE(Get("a") == content);
  }
  const std::string content(9 << 20, 'c');
  grpc::ClientContext context;
  v1::UploadFileResponse reply;
  const auto stream = Files(rig_.channel()).UploadFile(&context, &reply);
  auto request = Proto<v1::UploadFileRequest>(
      "path: '/sdcard/Download/a' omit_sha256: true last: true");
  request.set_content(content);
  stream->WriteLast(request, {});
  EXPECT_THAT(FromGrpc(stream->Finish()), IsOk());
  EXPECT_EQ(reply.sha256(), "");
  EXPECT_THAT(
      Cli({"--json", "files", "push", "-", "/sdcard/Download/a"}, content).out,
      HasSubstr(Sha256Hex(content)));
}

TEST_P(FileTest, APushWhoseRenameIsIgnoredIsNotConfirmed) {
  const fs::path mv = rig_.rack().folder() / "bin/mv";
  fs::remove(mv);
  std::ofstream(mv) << "exit 0\n";
  fs::permissions(mv, fs::perms::all);
  for (const size_t size : {3, 9 << 20}) {
    Put("a", std::string(size, 'a'));
    EXPECT_THAT(Cli({"files", "push", "-", "/sdcard/Download/a"},
                    std::string(size, 'b'))
                    .err,
                HasSubstr("NOT_CONFIRMED"));
  }
}

TEST_P(FileTest, WritesEditsAndPatchesAFileWithAnAwkwardName) {
  const std::string name = "new dir/-it's \"$(id)\", `id` *\n.txt";
  const std::string path = "path: '~/" + absl::CEscape(name) + "' ";
  const std::string hash =
      Must(Ask(&Files::WriteFile,
               path + R"(content: 'a\nb\nb\n' if_sha256: '')"))
          .sha256();
  EXPECT_EQ(Must(Ask(&Files::ReadFile, path)).sha256(), hash);
  EXPECT_THAT(Ask(&Files::WriteFile, path + "if_sha256: ''"),
              FailsWith(v1::REASON_CONFLICT, "already exists"));
  EXPECT_THAT(Ask(&Files::EditFile, path + "old_text: 'b'"),
              FailsWith(v1::REASON_INVALID_ARGUMENT, "more than once"));
  EXPECT_THAT(Ask(&Files::EditFile, path + "old_text: 'z'"),
              FailsWith(v1::REASON_INVALID_ARGUMENT, "does not occur"));

  fs::permissions(root_ / name, fs::perms::owner_all);
  for (const bool again : {false, true}) {
    const auto edited = Must(
        Ask(&Files::EditFile, path + "old_text: 'b' new_text: 'bc' "
                                     "replace_all: true idempotency_key: 'k'"));
    EXPECT_EQ(edited.replayed(), again);
    EXPECT_EQ(edited.replacement_count(), 2);
  }
  EXPECT_THAT(Ask(&Files::WriteFile, path + "if_sha256: '" + hash + "'"),
              FailsWith(v1::REASON_CONFLICT, "has changed"));
  Must(Ask(&Files::PatchFile, path + R"(diff: '@@ -1 +1 @@\n-a\n+A\n')"));
  EXPECT_EQ(Get(name), "A\nbc\nbc\n");
  EXPECT_EQ(fs::status(root_ / name).permissions(), fs::perms::owner_all);
  EXPECT_THAT(Listed("path: '~' recursive: true"),
              ElementsAre("~/new dir", "~/" + name));

  Must(Acquire(""));
  EXPECT_THAT(Ask(&Files::WriteFile, path),
              FailsWith(v1::REASON_DEVICE_LEASED, ""));
}

TEST_P(FileTest, NoPathLeavesTheRoots) {
  Put("../secret", "secret");
  Put("inner/a", "a");
  fs::create_symlink("../secret", root_ / "out");
  fs::create_symlink("..", root_ / "up");
  fs::create_symlink("../missing", root_ / "dangling");
  fs::create_symlink("loop", root_ / "loop");
  fs::create_symlink("inner", root_ / "in");
  EXPECT_THAT(Ask(&Files::ReadFile, "path: 'a'"),
              FailsWith(v1::REASON_INVALID_ARGUMENT, "absolute"));
  for (const std::string path :
       {"~/../secret", "/sdcard/secret", "~2/a", "~/out", "~/up/secret",
        "~/up/new/file", "~/dangling", "~/loop"}) {
    EXPECT_THAT(Ask(&Files::ReadFile, "path: '" + path + "'"),
                FailsWith(v1::REASON_FORBIDDEN, ""))
        << path;
    EXPECT_THAT(Ask(&Files::WriteFile, "path: '" + path + "'"),
                FailsWith(v1::REASON_FORBIDDEN, ""))
        << path;
    EXPECT_THAT(Ask(&Commands::Exec,
                    "command: 'true' working_directory: '" + path + "'"),
                FailsWith(v1::REASON_FORBIDDEN, ""))
        << path;
  }
  EXPECT_THAT(
      Must(Ask(&Files::SearchFiles, "path: '~' text: 'secret'")).matches(),
      IsEmpty());
  Must(Ask(&Files::WriteFile, "path: '~/in/a' content: 'b'"));
  EXPECT_EQ(Get("inner/a"), "b");
  EXPECT_EQ(Get("../secret"), "secret");
}

TEST_P(FileTest, AFailedWriteLeavesTheOldFileAndNoOther) {
  Put("a", "old");
  EXPECT_THAT(UploadAround([&](auto&) { Put("a", "theirs"); }),
              FailsWith(v1::REASON_CONFLICT, "changed"));
  EXPECT_THAT(UploadAround([](auto&) {}, /*last=*/false),
              FailsWith(v1::REASON_INVALID_ARGUMENT, "last"));
  EXPECT_THAT(UploadAround([](auto& context) { context.TryCancel(); }),
              Not(IsOk()));
  Sim("fault disk-full 1");
  EXPECT_THAT(Ask(&Files::WriteFile, "path: '~/a' content: 'new'"),
              FailsWith(v1::REASON_TOO_LARGE, "No space"));
  EXPECT_EQ(CountFiles(), 1);
  EXPECT_THAT(UploadAround([&](auto&) {
                Restart(SIGKILL, {"--file_roots=/sdcard/Download"});
              }),
              Not(IsOk()));
  EXPECT_THAT(UploadAround([&](auto&) { phone_->Unplug(); }),
              FailsWith(v1::REASON_DEVICE_OFFLINE, ""));
  EXPECT_EQ(Get("a"), "theirs");
}

TEST_P(FileTest, ACommandGivesItsOutputAndStatus) {
  const v1::CommandResult result =
      Must(Ask(&Commands::Exec,
               R"(command: 'cat; basename $PWD; printf "\\377" >&2; exit 7')"))
          .result();
  EXPECT_EQ(result.output() + result.error_output(), "Download\n\uFFFD");
  EXPECT_EQ(result.exit_code(), 7);
  const v1::CommandResult flood =
      Must(Ask(&Commands::Exec, "command: 'seq 200000' max_output_bytes: 1024"))
          .result();
  EXPECT_THAT(flood.output(),
              AllOf(StartsWith("1\n2\n"), testing::EndsWith("\n200000\n"),
                    SizeIs(testing::Lt(1100))));
  EXPECT_EQ(flood.omitted_bytes(), 1'288'895 - 1024);

  EXPECT_THAT(Must(Ask(&Commands::ListTemplates, "")).templates(), SizeIs(2));
  const Output tested = Cli({"test"});
  EXPECT_EQ(tested.out, "passed\n");
  EXPECT_EQ(tested.exit_code, 3);
  EXPECT_THAT(Ask(&Commands::RunTemplate, "template_id: 'test; id'"),
              FailsWith(v1::REASON_INVALID_ARGUMENT, "there are: test, slow"));
  EXPECT_THAT(
      Ask(&Commands::RunTest, "template_id: 'slow' timeout { seconds: 100 }"),
      FailsWith(v1::REASON_TIMEOUT, "0.5s"));
}

TEST_P(FileTest, ACommandLeavesNothingRunningAndCanBeInterrupted) {
  EXPECT_EQ(
      Must(Ask(&Commands::Exec,
               "command: 'sleep 100 & echo begun' timeout { seconds: 50 }"))
          .result()
          .output(),
      "begun\n");
  EXPECT_EQ(Must(Ask(&Commands::Exec,
                     "command: 'trap \"exit 9\" INT; kill -INT $$; exit 0'"))
                .result()
                .exit_code(),
            9);
}

TEST_P(FileTest, AKeyTellsUploadsApartByAllOfTheirBytes) {
  const std::string start(3 << 20, 'x');
  const auto push = [&](const std::string& ending) {
    return Cli({"--key", "k", "files", "push", "-", "/sdcard/Download/a"},
               start + ending);
  };
  EXPECT_EQ(push("1").exit_code, 0);
  EXPECT_THAT(push("1").err, HasSubstr("used before"));
  EXPECT_THAT(push("2").err, HasSubstr("IDEMPOTENCY_CONFLICT"));
  EXPECT_THAT(Cli({"files", "push", "/", "/sdcard/Download/a"}).err,
              HasSubstr("cannot read /"));
  EXPECT_TRUE(Get("a") == start + "1");
}

TEST_P(FileTest, CancellingACommandKillsWhatItStarted) {
  const std::string task =
      Must(
          Ask(&Commands::Exec,
              R"(background: true command: 'echo begun; (sh -c "echo \\$\\$ > p; mv p pid; exec sleep 100"; true)')"))
          .task_id();
  PollUntil([&] { return fs::exists(root_ / "pid"); });
  const std::string status =
      absl::StrCat("/proc/", std::stoi(Get("pid")), "/cmdline");
  EXPECT_EQ(
      Must(Ask(&Tasks::CancelTask, "task_id: '" + task + "'")).task().state(),
      v1::TASK_STATE_CANCELLED);
  PollUntil([&] { return std::ifstream(status).get() == EOF; });
  EXPECT_FALSE(AwaitTask(task).results(0).command().has_exit_code());
}

TEST_P(FileTest, WaitsEndOnTimeDuringALargeTransferAndALongCommand) {
  const size_t size = GetParam() > 23 ? 200'000'000 : 5'000'000;
  const std::string local = rig_.rack().folder() / "large";
  std::string content(size, '\0');
  for (size_t i = 0; i < size; i += 997) content[i] = static_cast<char>(i);
  std::ofstream(local) << content;
  const std::string command =
      Must(Ask(&Commands::Exec, "background: true command: 'sleep 100'"))
          .task_id();

  // The first transfer is held open half way, so that the waits are surely
  // within it.
  const auto expect_waits_to_work = [&](const std::string& news) {
    Sim("screen feed");
    Sim("banner " + news);
    EXPECT_THAT(Wait("until { selector { text: '" + news + "' } }"), IsOk());
    EXPECT_THAT(
        Wait(absl::StrCat("until { selector { text: 'never' } }", kSoon)),
        FailsWith(v1::REASON_TIMEOUT, news));
  };
  grpc::ClientContext up;
  v1::UploadFileResponse uploaded;
  const auto upload = Files(rig_.channel()).UploadFile(&up, &uploaded);
  auto piece = Proto<v1::UploadFileRequest>("path: '/sdcard/Download/large'");
  for (size_t at = 0; at < size; at += 500'000, piece.Clear()) {
    if (at == size / 2) expect_waits_to_work("uploading");
    piece.set_content(content.substr(at, 500'000));
    piece.set_last(at + 500'000 == size);
    ASSERT_TRUE(upload->Write(piece));
  }
  ASSERT_THAT(FromGrpc(upload->Finish()), IsOk());
  EXPECT_EQ(uploaded.sha256(), Sha256Hex(content));

  auto copied = std::async([&] {
    return Cli({"files", "push", local, "/sdcard/Download/again"}).exit_code +
           Cli({"files", "pull", "/sdcard/Download/again", local + "2"})
               .exit_code;
  });
  do {
    expect_waits_to_work("copying");
  } while (copied.wait_for(0s) != std::future_status::ready);
  ASSERT_EQ(copied.get(), 0);
  EXPECT_TRUE(sim::ReadWholeFile(local + "2") == content);
  EXPECT_EQ(Must(Ask(&Tasks::CancelTask, "task_id: '" + command + "'"))
                .task()
                .state(),
            v1::TASK_STATE_CANCELLED);
}

}  // namespace

}  // namespace uiwire::service::test
