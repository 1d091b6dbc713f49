#include "service/features/files/phone_files.h"

#include <sys/stat.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "service/base/text.h"

namespace uiwire::service {

namespace {

absl::Status NoSuch(absl::string_view thing, const std::string& path) {
  return Error(v1::REASON_REMOTE_FILE_NOT_FOUND, Quoted(path, 200),
               ": No such ", thing)
      .Remedy("Check the path with `uiwire files list`.");
}

}  // namespace

absl::Status PhonePath::RequireFile() const {
  if (!stat) return NoSuch("file", shown);
  return S_ISREG(stat->mode)
             ? absl::OkStatus()
             : InvalidField("path", Quoted(shown, 200),
                            S_ISDIR(stat->mode) ? " is a folder"
                                                : " is not a regular file");
}

absl::Status PhonePath::RequireFolder() const {
  if (!stat) return NoSuch("file or folder", shown);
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

// The roots may be links themselves, as /sdcard is, so they are resolved too.
absl::StatusOr<RootedPath> PhoneFiles::Follow(const std::string& link,
                                              const std::string& shown) {
  std::vector<std::string> paths = {link};
  paths.insert(paths.end(), roots_.folders().begin(), roots_.folders().end());
  ASSIGN_OR_RETURN(const std::vector<std::string> real, device_.Resolve(paths));
  for (size_t i = 1; i < real.size() && !real[0].empty(); ++i) {
    auto names = !real[i].empty() ? NamesBelow(real[i], real[0]) : std::nullopt;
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
    ASSIGN_OR_RETURN(std::optional<FileStat> stat,
                     device_.Stat(JoinPath(place.root, "")));
    auto name = place.names.begin();
    for (; name != place.names.end() && stat && !S_ISLNK(stat->mode); ++name) {
      reached.names.push_back(*name);
      ASSIGN_OR_RETURN(stat, device_.Stat(reached.path()));
    }
    if (!stat || !S_ISLNK(stat->mode))
      return PhonePath{{place.path(), shown}, stat};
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
    const absl::StatusOr<Files::Folder> entries =
        device_.List(parent, kMostEntries);
    if (next > 0 &&
        ReasonOf(entries.status()) == v1::REASON_PERMISSION_DENIED) {
      ++unreadable;
      continue;
    }
    RETURN_IF_ERROR(entries.status());
    for (const auto& [name, stat] : *entries)
      all.push_back(
          {{JoinPath(parent.path, name), JoinPath(parent.shown, name)}, stat});
    if (all.size() > kMostEntries)
      return Error(v1::REASON_TOO_LARGE, Quoted(folder.shown, 200),
                   " holds over ", kMostEntries, " entries");
  }
  all.erase(all.begin());
  std::ranges::sort(all, {}, &PhonePath::shown);
  return all;
}

absl::Status PhoneFiles::Read(const PhonePath& file, const PieceSink& take) {
  RETURN_IF_ERROR(file.RequireFile());
  return device_.Read(file, take);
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
