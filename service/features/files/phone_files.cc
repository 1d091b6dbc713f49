#include "service/features/files/phone_files.h"

#include <sys/stat.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "adb/failure.h"
#include "adb/shell_protocol.h"
#include "service/base/text.h"
#include "service/drivers/adb_error.h"

namespace uiwire::service {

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

absl::Status PhonePath::RequireFile() const {
  if (!stat) return FileRefused(shown, "No such file");
  return S_ISREG(stat->mode)
             ? absl::OkStatus()
             : InvalidField("path", Quoted(shown, 200),
                            S_ISDIR(stat->mode) ? " is a folder"
                                                : " is not a regular file");
}

absl::Status PhonePath::RequireFolder() const {
  if (!stat) return FileRefused(shown, "No such file or folder");
  return S_ISDIR(stat->mode)
             ? absl::OkStatus()
             : InvalidField("path", Quoted(shown, 200), " is not a folder");
}

v1::FileInfo PhonePath::Info() const {
  constexpr int64_t kLatestTimestamp = 253'402'300'799;
  v1::FileInfo info;
  info.set_path(ValidUtf8(shown));
  info.set_kind(S_ISREG(stat->mode)   ? v1::FILE_KIND_FILE
                : S_ISDIR(stat->mode) ? v1::FILE_KIND_FOLDER
                : S_ISLNK(stat->mode) ? v1::FILE_KIND_LINK
                                      : v1::FILE_KIND_OTHER);
  info.set_size(stat->size);
  info.mutable_modified_at()->set_seconds(
      std::clamp<int64_t>(stat->modified, 0, kLatestTimestamp));
  return info;
}

absl::Status PhoneFiles::WithSync(
    const std::string& path,
    const std::function<absl::Status(adb::Sync&)>& use) {
  if (!sync_) {
    absl::StatusOr<adb::Sync> opened = shell_.device.OpenFiles(shell_.deadline);
    if (!opened.ok()) return FromAdb(opened.status());
    sync_ = *std::move(opened);
  }
  absl::Status outcome = use(*sync_);
  if (outcome.ok()) return outcome;
  sync_.reset();
  return adb::FailureOf(outcome) == adb::Failure::kFileRefused
             ? FileRefused(path, outcome.message())
             : FromAdb(outcome);
}

absl::StatusOr<std::optional<adb::FileStat>> PhoneFiles::Stat(
    const std::string& path) {
  std::optional<adb::FileStat> found;
  RETURN_IF_ERROR(WithSync(path, [&](adb::Sync& sync) {
    const auto stat = sync.Stat(path);
    found = stat.value_or(std::nullopt);
    return stat.status();
  }));
  return found;
}

// The roots may be links themselves, as /sdcard is, so they are resolved too.
absl::StatusOr<RootedPath> PhoneFiles::Follow(const std::string& link,
                                              const std::string& shown) {
  const std::string separator = adb::Nonce();
  std::string script = "readlink -f " + adb::Quote(link);
  for (const std::string& root : roots_.folders())
    absl::StrAppend(&script, "; echo ", separator, "; readlink -f ",
                    adb::Quote(root));
  ASSIGN_OR_RETURN(const adb::CommandResult result, shell_.Query(script));
  std::vector<absl::string_view> real =
      absl::StrSplit(result.out, separator + "\n");
  for (absl::string_view& path : real) absl::ConsumeSuffix(&path, "\n");
  real.resize(roots_.folders().size() + 1);
  for (size_t i = 1; i < real.size() && absl::StartsWith(real[0], "/"); ++i) {
    auto names = absl::StartsWith(real[i], "/") ? NamesBelow(real[i], real[0])
                                                : std::nullopt;
    if (names && std::ranges::count(*names, "..") == 0)
      return RootedPath{roots_.folders()[i - 1], *std::move(names)};
  }
  return Error(v1::REASON_FORBIDDEN, Quoted(shown, 200),
               " goes through a symbolic link that does not lead into "
               "--file_roots")
      .Remedy("Name the file by a path inside those folders.");
}

absl::StatusOr<PhonePath> PhoneFiles::Find(const RootedPath& asked) {
  constexpr int kMostLinks = 16;
  const std::string shown = asked.path();
  RootedPath place = asked;
  for (int links = 0; links < kMostLinks; ++links) {
    RootedPath reached = {place.root};
    ASSIGN_OR_RETURN(std::optional<adb::FileStat> stat,
                     Stat(JoinPath(place.root, "")));
    auto name = place.names.begin();
    for (; name != place.names.end() && stat && !S_ISLNK(stat->mode); ++name) {
      reached.names.push_back(*name);
      ASSIGN_OR_RETURN(stat, Stat(reached.path()));
    }
    if (!stat || !S_ISLNK(stat->mode))
      return PhonePath{place.path(), shown, stat};
    ASSIGN_OR_RETURN(RootedPath target, Follow(reached.path(), shown));
    target.names.insert(target.names.end(), name, place.names.end());
    place = std::move(target);
  }
  return Error(v1::REASON_FORBIDDEN, Quoted(shown, 200),
               " goes through too many symbolic links");
}

absl::StatusOr<std::vector<PhonePath>> PhoneFiles::List(const PhonePath& folder,
                                                        bool recursive,
                                                        int& unreadable) {
  constexpr size_t kMostEntries = 100'000;
  RETURN_IF_ERROR(folder.RequireFolder());
  std::vector<PhonePath> all = {folder};
  for (size_t next = 0; next < (recursive ? all.size() : 1); ++next) {
    const PhonePath parent = all[next];
    if (!S_ISDIR(parent.stat->mode)) continue;
    absl::StatusOr<std::vector<adb::FolderEntry>> entries;
    RETURN_IF_ERROR(WithSync(parent.shown, [&](adb::Sync& sync) {
      return (entries = sync.List(parent.path, kMostEntries)).status();
    }));
    if (entries->empty() && next == 0) {
      // Not every file system lists `.`, so this may be only empty.
      ASSIGN_OR_RETURN(const adb::CommandResult listed,
                       shell_.Query("ls " + adb::Quote(parent.path)));
      if (absl::StrContains(listed.out + listed.err, "denied"))
        return FileRefused(parent.shown, "Permission denied");
    }
    unreadable += entries->empty() && next > 0;
    for (const auto& [name, stat] : *entries) {
      if (name != "." && name != "..")
        all.push_back(
            {JoinPath(parent.path, name), JoinPath(parent.shown, name), stat});
    }
    if (all.size() > kMostEntries)
      return Error(v1::REASON_TOO_LARGE, Quoted(folder.shown, 200),
                   " holds over ", kMostEntries, " entries");
  }
  all.erase(all.begin());
  std::ranges::sort(all, {}, &PhonePath::shown);
  return all;
}

absl::Status PhoneFiles::Read(
    const PhonePath& file, const std::function<bool(absl::string_view)>& take) {
  RETURN_IF_ERROR(file.RequireFile());
  bool wanted = true;
  absl::Status outcome = WithSync(file.shown, [&](adb::Sync& sync) {
    return sync.Receive(file.path, [&](absl::string_view piece) {
      return wanted = take(piece);
    });
  });
  if (!wanted) sync_.reset();
  return outcome;
}

absl::StatusOr<std::string> PhoneFiles::ReadWhole(const PhonePath& file) {
  std::string content;
  RETURN_IF_ERROR(Read(file, [&](absl::string_view piece) {
    return content.append(piece.data(), piece.size()).size() <=
           kLargestInMemory;
  }));
  if (content.size() > kLargestInMemory)
    return Error(v1::REASON_TOO_LARGE, Quoted(file.shown, 200),
                 " is over 16 MiB");
  return content;
}

}  // namespace uiwire::service
