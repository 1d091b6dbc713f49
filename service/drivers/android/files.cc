#include <sys/stat.h>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "adb/failure.h"
#include "adb/shell_protocol.h"
#include "service/base/text.h"
#include "service/drivers/adb_error.h"
#include "service/drivers/android/grep_files.h"
#include "service/drivers/android/parts.h"
#include "service/drivers/files.h"

namespace uiwire::service {
namespace {

absl::Status FileRefused(absl::string_view path, absl::string_view words) {
  const auto says = [&](const char* cause) {
    return absl::StrContains(words, cause);
  };
  const auto error = [&](v1::Reason reason) {
    return Error(reason, Quoted(path, 200), ": ", OneLine(words));
  };
  if (says("No such file") || says("Not a directory"))
    return error(v1::REASON_REMOTE_FILE_NOT_FOUND)
        .Remedy("Check the path with `uiwire files list`.");
  if (says("Permission denied") || says("not permitted") || says("Read-only")) {
    return error(v1::REASON_PERMISSION_DENIED)
        .Remedy(
            "Use a folder that adb's shell user may use, such as "
            "/sdcard/Download.");
  }
  if (says("No space") || says("Quota"))
    return error(v1::REASON_TOO_LARGE).Remedy("Free some space on the phone.");
  return error(v1::REASON_BACKEND_ERROR);
}

FileStat Neutral(const adb::FileStat& stat) {
  return {stat.mode, stat.size, stat.modified};
}

class SyncFiles final : public Files {
 public:
  explicit SyncFiles(AdbSession adb) : adb_(std::move(adb)) {}

  absl::StatusOr<std::optional<FileStat>> Stat(
      const std::string& path) override {
    absl::StatusOr<std::optional<adb::FileStat>> stat;
    RETURN_IF_ERROR(WithSync(path, [&](adb::Sync& sync) {
      return (stat = sync.Stat(path)).status();
    }));
    return *stat ? std::optional(Neutral(**stat)) : std::nullopt;
  }

  absl::StatusOr<Folder> List(const DevicePath& folder, size_t most) override {
    absl::StatusOr<std::vector<adb::FolderEntry>> entries;
    RETURN_IF_ERROR(WithSync(folder.shown, [&](adb::Sync& sync) {
      return (entries = sync.List(folder.path, most)).status();
    }));
    if (entries->empty()) {
      // Not every file system lists `.`, so this may be only empty.
      ASSIGN_OR_RETURN(const auto listed,
                       adb_.Query("ls " + adb::Quote(folder.path)));
      if (absl::StrContains(listed.out + listed.err, "denied"))
        return FileRefused(folder.shown, "Permission denied");
    }
    Folder found;
    for (const auto& [name, stat] : *entries) {
      if (name != "." && name != "..") found.emplace_back(name, Neutral(stat));
    }
    return found;
  }

  absl::StatusOr<std::vector<std::string>> Resolve(
      const std::vector<std::string>& paths) override {
    const std::string separator = adb::Nonce();
    std::string script;
    for (const std::string& path : paths)
      absl::StrAppend(&script, "readlink -f ", adb::Quote(path), "; echo ",
                      separator, "; ");
    ASSIGN_OR_RETURN(const adb::CommandResult result,
                     adb_.Query(script + "true"));
    std::vector<std::string> real;
    for (const absl::string_view path :
         absl::StrSplit(result.out, separator + "\n"))
      real.emplace_back(
          absl::StartsWith(path, "/") ? absl::StripSuffix(path, "\n") : "");
    real.resize(paths.size());
    return real;
  }

  absl::Status ExpectReads(const std::vector<std::string>& paths) override {
    return WithSync("", [&](adb::Sync& sync) { return sync.AskAhead(paths); });
  }

  std::vector<bool> RuleOut(const std::string& folder,
                            const std::vector<std::string>& paths,
                            absl::string_view text, bool ignore_case) override {
    return RuleOutWithGrep(adb_, folder, paths, text, ignore_case);
  }

  absl::Status Read(const DevicePath& file, const PieceSink& take) override {
    bool wanted = true;
    absl::Status outcome = WithSync(file.shown, [&](adb::Sync& sync) {
      return sync.Receive(file.path, [&](absl::string_view piece) {
        return wanted = take(piece);
      });
    });
    if (!wanted) sync_.reset();
    return outcome;
  }

  absl::StatusOr<std::unique_ptr<StagedFile>> Stage(
      const DevicePath& file, const std::optional<FileStat>& old) override;

  std::string MediaFolder(bool for_video) override {
    return for_video ? "/sdcard/Movies/uiwire" : "/sdcard/Pictures/uiwire";
  }

  absl::StatusOr<Confirmation> AddToGallery(const std::string& path,
                                            const Gate& gate) override {
    RETURN_IF_ERROR(Rescan(path, gate));
    // The store knows /sdcard by another name.
    const std::string tail(absl::StripPrefix(path, "/sdcard"));
    bool answers = true;
    ASSIGN_OR_RETURN(
        const bool is_listed, adb_.Await(5s, [&]() -> absl::StatusOr<bool> {
          ASSIGN_OR_RETURN(
              const adb::CommandResult rows,
              adb_.Query(
                  "content query --uri content://media/external/file "
                  "--projection _data --where \"_data LIKE '%/uiwire/%'\""));
          answers = absl::StrContains(rows.out, "Row: ") ||
                    absl::StrContains(rows.out, "No result found");
          return !answers ||
                 absl::StrContains(absl::StrReplaceAll(rows.out, {{"\r", ""}}),
                                   tail + "\n");
        }));
    if (is_listed) return Confirmation::ConfirmedIf(answers, "gallery");
    return NotConfirmed("gallery", Quoted(path, 200),
                        " was written, and the gallery does not list it");
  }

  absl::Status Remove(const std::string& path, const Gate& gate) override {
    ASSIGN_OR_RETURN(const auto before, Stat(path));
    if (!before || !S_ISREG(before->mode)) return absl::OkStatus();
    RETURN_IF_ERROR(adb_.Execute("rm -f " + adb::Quote(path), gate).status());
    ASSIGN_OR_RETURN(const auto after, Stat(path));
    if (after)
      return NotConfirmed("removed", "a file was removed, and is still there");
    return absl::StrContains(path, "/uiwire/") ? Rescan(path, gate)
                                               : absl::OkStatus();
  }

  // Has the gallery look at that path again.
  absl::Status Rescan(const std::string& path, const Gate& gate) {
    const std::string url =
        "file://" +
        absl::StrReplaceAll(path, {{"%", "%25"}, {"#", "%23"}, {"?", "%3F"}});
    return adb_
        .Execute(
            "am broadcast -a "
            "android.intent.action.MEDIA_SCANNER_SCAN_FILE -d " +
                adb::Quote(url),
            gate)
        .status();
  }

  // Runs `use` on the sync stream. `path` is for its error.
  absl::Status WithSync(const std::string& path,
                        const std::function<absl::Status(adb::Sync&)>& use) {
    if (!sync_) {
      ASSIGN_OR_RETURN(sync_, adb_.OpenSync());
    }
    absl::Status outcome = use(*sync_);
    if (outcome.ok()) return outcome;
    sync_.reset();
    return adb::FailureOf(outcome) == adb::Failure::kFileRefused
               ? FileRefused(path, outcome.message())
               : FromAdb(outcome);
  }

 private:
  const AdbSession adb_;
  std::optional<adb::Sync> sync_;
};

// A temporary file, and a shell on the phone that renames it when told, and
// otherwise removes it as soon as its input ends.
class TemporaryFile final : public StagedFile {
 public:
  TemporaryFile(SyncFiles& files, DevicePath target,
                const std::optional<FileStat>& old)
      : files_(files), target_(std::move(target)), old_(old) {}
  ~TemporaryFile() override {
    if (renamer_) Say("no\n").IgnoreError();
  }

  absl::Status StartRenamer(const AdbSession& adb) {
    // adb gives group and others whatever the owner has.
    const std::string keep_mode =
        old_ ? absl::StrFormat("{ chmod %o \"$t\" 2>/dev/null; true; } && ",
                               old_->mode & 0777)
             : "";
    deadline_ = adb.deadline;
    ASSIGN_OR_RETURN(
        renamer_, adb.Start(absl::StrCat(
                      "(trap '' HUP; t=", adb::Quote(path_), "; echo ", marker_,
                      ":0; read word && [ \"$word\" = yes ] && ", keep_mode,
                      "mv -f \"$t\" ", adb::Quote(target_.path),
                      " </dev/null; s=$?; rm -f \"$t\"; exit $s) 2>&1; echo ",
                      marker_, ":$?")));
    return FromAdb(AwaitStatus().status());
  }

  absl::StatusOr<FileStat> Write(const PieceSource& source) override {
    FileStat stat = {.mode = old_ ? old_->mode : S_IFREG | 0644};
    absl::Status given;
    const absl::Status sent =
        files_.WithSync(target_.shown, [&](adb::Sync& sync) {
          RETURN_IF_ERROR(sync.BeginSend(path_, stat.mode));
          while (true) {
            const absl::StatusOr<std::string> piece = source();
            if (!piece.ok()) return given = piece.status();
            if (piece->empty()) {
              stat.modified = time(nullptr);
              // So that the time tells the new file from the old.
              if (old_ && old_->modified == stat.modified) ++stat.modified;
              return sync.EndSend(stat.modified);
            }
            RETURN_IF_ERROR(sync.Send(*piece));
            stat.size += piece->size();
          }
        });
    RETURN_IF_ERROR(given);
    RETURN_IF_ERROR(sent);
    return stat;
  }

  absl::Status Commit(const Gate& gate) override {
    RETURN_IF_ERROR(gate());
    const absl::StatusOr<int> status = Say("yes\n");
    renamer_.reset();
    if (!status.ok()) return FromAdbInput(adb::MarkMayHaveRun(status.status()));
    return *status == 0 ? absl::OkStatus() : FileRefused(target_.shown, words_);
  }

 private:
  absl::StatusOr<int> Say(absl::string_view word) {
    RETURN_IF_ERROR(renamer_->Write(word, deadline_));
    return AwaitStatus();
  }

  absl::StatusOr<int> AwaitStatus() {
    for (words_.clear(); words_.size() < 64 << 10;) {
      ASSIGN_OR_RETURN(const std::string byte, renamer_->Read(1, deadline_));
      if (const std::optional<int> status =
              adb::TakeEndMarker(words_ += byte, marker_))
        return *status;
    }
    return adb::Fail(adb::Failure::kProtocol,
                     "the phone's shell did not stop talking");
  }

  SyncFiles& files_;
  const DevicePath target_;
  const std::optional<FileStat> old_;
  const std::string marker_ = adb::Nonce();
  const std::string path_ =
      absl::StrCat(target_.path.substr(0, target_.path.rfind('/')), "/.uiwire-",
                   adb::Nonce(), ".tmp");
  std::optional<adb::Socket> renamer_;
  Instant deadline_;
  std::string words_;
};

absl::StatusOr<std::unique_ptr<StagedFile>> SyncFiles::Stage(
    const DevicePath& file, const std::optional<FileStat>& old) {
  auto staged = std::make_unique<TemporaryFile>(*this, file, old);
  RETURN_IF_ERROR(staged->StartRenamer(adb_));
  return staged;
}

}  // namespace

std::shared_ptr<Files> AndroidFiles(const AdbSession& adb) {
  return std::make_shared<SyncFiles>(adb);
}

}  // namespace uiwire::service
