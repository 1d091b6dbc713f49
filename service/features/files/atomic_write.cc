#include "service/features/files/atomic_write.h"

#include <sys/stat.h>

#include "absl/strings/str_format.h"
#include "adb/failure.h"
#include "adb/shell_protocol.h"
#include "service/base/digest.h"
#include "service/base/text.h"
#include "service/drivers/adb_error.h"

namespace uiwire::service {
namespace {

// A shell on the phone that renames the temporary file when told, and otherwise
// removes it as soon as its input ends.
class Renamer {
 public:
  static absl::StatusOr<Renamer> Start(const ShellSession& shell,
                                       const std::string& from,
                                       const PhonePath& to) {
    // adb gives group and others whatever the owner has.
    const std::string keep_mode =
        to.stat ? absl::StrFormat("{ chmod %o \"$t\" 2>/dev/null; true; } && ",
                                  to.stat->mode & 0777)
                : "";
    const std::string marker = adb::Nonce();
    absl::StatusOr<adb::Socket> socket = shell.device.Start(
        absl::StrCat("(trap '' HUP; t=", adb::Quote(from), "; echo ", marker,
                     ":0; read word && [ \"$word\" = yes ] && ", keep_mode,
                     "mv -f \"$t\" ", adb::Quote(to.path),
                     " </dev/null; s=$?; rm -f \"$t\"; exit $s) 2>&1; echo ",
                     marker, ":$?"),
        shell.deadline);
    if (!socket.ok()) return FromAdb(socket.status());
    Renamer renamer(*std::move(socket), marker, shell.deadline);
    RETURN_IF_ERROR(FromAdb(renamer.AwaitStatus().status()));
    return renamer;
  }

  absl::Status Rename(const std::string& shown) {
    const absl::StatusOr<int> status = Say("yes\n");
    if (!status.ok()) return FromAdbInput(adb::MarkMayHaveRun(status.status()));
    return *status == 0 ? absl::OkStatus() : FileRefused(shown, words_);
  }

  void Abandon() { Say("no\n").IgnoreError(); }

 private:
  Renamer(adb::Socket socket, std::string marker, Instant deadline)
      : socket_(std::move(socket)),
        marker_(std::move(marker)),
        deadline_(deadline) {}

  absl::StatusOr<int> Say(absl::string_view word) {
    RETURN_IF_ERROR(socket_.Write(word, deadline_));
    return AwaitStatus();
  }

  absl::StatusOr<int> AwaitStatus() {
    for (words_.clear(); words_.size() < 64 << 10;) {
      ASSIGN_OR_RETURN(const std::string byte, socket_.Read(1, deadline_));
      if (const std::optional<int> status =
              adb::TakeEndMarker(words_ += byte, marker_))
        return *status;
    }
    return adb::Fail(adb::Failure::kProtocol,
                     "the phone's shell did not stop talking");
  }

  adb::Socket socket_;
  std::string marker_;
  Instant deadline_;
  std::string words_;
};

absl::Status Changed(const PhonePath& target, absl::string_view how) {
  return Error(v1::REASON_CONFLICT, Quoted(target.shown, 200), how,
               "; nothing was written");
}

absl::Status CheckUnchanged(PhoneFiles& files, const PhonePath& target,
                            const std::optional<std::string>& sha256) {
  ASSIGN_OR_RETURN(const std::optional<adb::FileStat> now,
                   files.Stat(target.path));
  if (now != target.stat) return Changed(target, " changed during the write");
  if (!sha256 || (sha256->empty() && !now)) return absl::OkStatus();
  if (sha256->empty() || !now)
    return Changed(target, now ? " already exists" : " does not exist");
  // Its time is only to the second, so only its bytes can tell.
  Sha256 digest;
  RETURN_IF_ERROR(files.Read(target, [&](absl::string_view piece) {
    return digest.Add(piece), true;
  }));
  return digest.Finish() == *sha256
             ? absl::OkStatus()
             : Changed(target, " has changed since it was read");
}

absl::StatusOr<Written> SendAll(PhoneFiles& files, const PhonePath& target,
                                const std::string& temporary,
                                const Replacement& replacement) {
  adb::FileStat stat = {.mode =
                            target.stat ? target.stat->mode : S_IFREG | 0644};
  Sha256 digest;
  absl::Status source;
  const absl::Status sent = files.WithSync(target.shown, [&](adb::Sync& sync) {
    RETURN_IF_ERROR(sync.BeginSend(temporary, stat.mode));
    while (true) {
      const absl::StatusOr<std::string> piece = replacement.next_piece();
      if (!piece.ok()) return source = piece.status();
      if (piece->empty()) return sync.EndSend(stat.modified = time(nullptr));
      RETURN_IF_ERROR(sync.Send(*piece));
      digest.Add(*piece);
      stat.size += piece->size();
    }
  });
  RETURN_IF_ERROR(source);
  RETURN_IF_ERROR(sent);
  return Written{PhonePath{target.path, target.shown, stat}.Info(),
                 digest.Finish()};
}

}  // namespace

absl::StatusOr<Written> WriteAtomically(PhoneFiles& files,
                                        const PhonePath& target,
                                        const Replacement& replacement,
                                        std::timed_mutex& renaming) {
  if (target.stat) RETURN_IF_ERROR(target.RequireFile());
  const ShellSession& shell = files.shell();
  const std::string temporary =
      absl::StrCat(target.path.substr(0, target.path.rfind('/')), "/.uiwire-",
                   adb::Nonce(), ".tmp");
  ASSIGN_OR_RETURN(Renamer renamer, Renamer::Start(shell, temporary, target));
  absl::StatusOr<Written> written =
      SendAll(files, target, temporary, replacement);

  absl::Status ready = written.status();
  if (ready.ok() && !replacement.sha256.empty() &&
      replacement.sha256 != written->sha256) {
    ready = InvalidField("sha256",
                         "is not that of the bytes sent; nothing was written");
  }
  std::unique_lock turn(renaming, std::defer_lock);
  // In slices, so that a task that is stopped does not wait for another's turn.
  while (ready.ok() &&
         !turn.try_lock_until(std::chrono::system_clock::now() + 50ms)) {
    if (shell.device.SleepUntil(Now()) || Now() > shell.deadline)
      ready = Error(v1::REASON_TIMEOUT, "another write had the phone");
  }
  if (ready.ok()) ready = CheckUnchanged(files, target, replacement.if_sha256);
  if (ready.ok()) ready = shell.gate();
  if (!ready.ok()) {
    renamer.Abandon();
    return ready;
  }
  RETURN_IF_ERROR(renamer.Rename(target.shown));
  return written;
}

}  // namespace uiwire::service
