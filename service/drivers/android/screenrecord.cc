#include "service/drivers/android/screenrecord.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "adb/failure.h"
#include "adb/shell_protocol.h"
#include "service/base/error.h"
#include "service/base/text.h"
#include "service/drivers/adb_error.h"

namespace uiwire::service {
namespace {

constexpr char kFilmPrefix[] = "/data/local/tmp/uiwire-recording-";
constexpr Duration kScreenrecordLimit = 10s;

// A film that was cut off has no index, which is the `moov` box.
bool IsFinishedMp4(const TempFile& file) {
  bool has_index = false;
  for (uint64_t at = 0; at < file.size();) {
    const std::string box = ReadPiece(file.fd(), at).value_or("");
    const auto number = [&](size_t from, size_t width) {
      uint64_t value = 0;
      for (const char byte : box.substr(from, width))
        value = value << 8 | static_cast<uint8_t>(byte);
      return value;
    };
    if (box.size() < 8) return false;
    const uint64_t size = number(0, 4) == 1 ? number(8, 8) : number(0, 4);
    if (size < 8 || size > file.size() - at) return false;
    has_index |= box.substr(4, 4) == "moov";
    at += size;
  }
  return has_index;
}

}  // namespace

absl::StatusOr<Duration> Screenrecord::Prepare(const DeviceShell& shell) {
  const auto help = shell.Run(
      absl::StrCat("rm -f ", kFilmPrefix, "*.mp4; screenrecord --help"),
      Now() + kScreenrecordLimit);
  RETURN_IF_ERROR(FromAdb(help.status()));
  if (help->exit_code == 127)
    return Error(v1::REASON_UNSUPPORTED, "this phone has no screenrecord");
  return absl::StrContains(help->out + help->err, "remove the time limit")
             ? Duration::max()
             : 180s;
}

absl::StatusOr<Screenrecord> Screenrecord::Start(const DeviceShell& shell,
                                                 Duration limit) {
  const std::string path = absl::StrCat(kFilmPrefix, adb::Nonce(), ".mp4");
  const Instant began = Now();
  absl::StatusOr<adb::Socket> socket = shell.Start(
      absl::StrCat(
          "echo $$; exec screenrecord --bit-rate 4000000 --time-limit ",
          std::chrono::ceil<std::chrono::seconds>(limit).count(), " ", path),
      began + kScreenrecordLimit);
  RETURN_IF_ERROR(FromAdb(socket.status()));
  Screenrecord run(shell, path, *std::move(socket));
  // It has its signal handlers by the time that it makes its file.
  for (bool has_file = false; !has_file;) {
    const auto test = shell.Run("test -e " + path, began + kScreenrecordLimit);
    RETURN_IF_ERROR(FromAdb(test.status()));
    has_file = test->exit_code == 0;
    ASSIGN_OR_RETURN(const bool ended, run.Listen(Now() + 200ms));
    if (ended && (!has_file || absl::StrContains(run.words_, "(err=")))
      return run.Failed();
  }
  const size_t line_end = run.words_.find('\n');
  if (!absl::SimpleAtoi(run.words_.substr(0, line_end), &run.pid_) ||
      run.pid_ <= 1)
    return run.Failed();
  return run;
}

absl::StatusOr<bool> Screenrecord::Listen(Instant deadline) {
  while (true) {
    const absl::StatusOr<absl::string_view> bytes = socket_.Peek(deadline);
    if (!bytes.ok() &&
        adb::FailureOf(bytes.status()) == adb::Failure::kTimedOut)
      return false;
    RETURN_IF_ERROR(FromAdb(bytes.status()));
    if (bytes->empty()) return true;
    if (words_.size() < 4096) absl::StrAppend(&words_, *bytes);
    socket_.Consume(bytes->size());
    if (Now() >= deadline) return false;
  }
}

absl::Status Screenrecord::Failed() const {
  const std::string words = OneLine(words_.substr(words_.find('\n') + 1), 300);
  return Error(absl::StrContains(words, "(err=") ? v1::REASON_UNSUPPORTED
                                                 : v1::REASON_BACKEND_ERROR,
               "screenrecord gave no whole film", words.empty() ? "" : ": ",
               words)
      .Remedy(
          "Check that the display is on, and that the phone has free space and "
          "a video encoder.");
}

absl::Status Screenrecord::AwaitEnd(const std::function<bool()>& should_stop) {
  while (!should_stop()) {
    ASSIGN_OR_RETURN(const bool ended, Listen(Now() + 100ms));
    if (ended)
      return absl::StrContains(words_, "Encoder failed") ? Failed()
                                                         : absl::OkStatus();
  }
  // One SIGINT lets it finish the file. A second, or any other way, does not.
  RETURN_IF_ERROR(FromAdb(
      shell_->Run(absl::StrCat("kill -2 ", pid_), Now() + kScreenrecordLimit)
          .status()));
  ASSIGN_OR_RETURN(const bool ended, Listen(Now() + kScreenrecordLimit));
  return ended && !absl::StrContains(words_, "Encoder failed")
             ? absl::OkStatus()
             : Failed();
}

absl::Status Screenrecord::Pull(TempFile& file) {
  absl::StatusOr<adb::Sync> sync = shell_->OpenFiles(Now() + 5min);
  RETURN_IF_ERROR(FromAdb(sync.status()));
  absl::Status written;
  const absl::Status read = sync->Receive(path_, [&](absl::string_view piece) {
    return (written = file.Append(piece)).ok();
  });
  shell_->Run("rm -f " + path_, Now() + kScreenrecordLimit).IgnoreError();
  RETURN_IF_ERROR(written);
  RETURN_IF_ERROR(FromAdb(read));
  return IsFinishedMp4(file) ? absl::OkStatus() : Failed();
}

}  // namespace uiwire::service
