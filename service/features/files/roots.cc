#include "service/features/files/roots.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "service/base/error.h"
#include "service/base/text.h"

namespace uiwire::service {
namespace {

std::vector<std::string> NamesIn(absl::string_view path) {
  return absl::StrSplit(path, '/', [](absl::string_view name) {
    return !name.empty() && name != ".";
  });
}

absl::Status CheckPath(absl::string_view path, absl::string_view field) {
  // adb takes 1024, and a temporary file's name needs room.
  constexpr size_t kLongest = 980;
  if (path.empty()) return InvalidField(field, "is required");
  if (path.size() > kLongest)
    return InvalidField(field, "is over ", kLongest, " bytes");
  if (path[0] != '/')
    return InvalidField(field, Quoted(path), " is not an absolute path");
  if (absl::StrContains(path, '\0')) return InvalidField(field, "holds NUL");
  if (std::ranges::count(NamesIn(path), "..") == 0) return absl::OkStatus();
  return Error(v1::REASON_FORBIDDEN, field, ": ", Quoted(path),
               " has `..` in it")
      .Remedy("Give the path without it.");
}

}  // namespace

std::string JoinPath(absl::string_view folder, absl::string_view name) {
  return absl::StrCat(folder, folder == "/" ? "" : "/", name);
}

std::string RootedPath::path() const {
  return names.empty() ? root : JoinPath(root, absl::StrJoin(names, "/"));
}

std::optional<std::vector<std::string>> NamesBelow(absl::string_view folder,
                                                   absl::string_view path) {
  const std::vector<std::string> outer = NamesIn(folder);
  const std::vector<std::string> inner = NamesIn(path);
  const auto [outer_rest, inner_rest] = std::ranges::mismatch(outer, inner);
  if (outer_rest != outer.end()) return std::nullopt;
  return std::vector(inner_rest, inner.end());
}

absl::StatusOr<Roots> Roots::Parse(const std::vector<std::string>& folders) {
  Roots roots;
  for (const std::string& folder : folders) {
    RETURN_IF_ERROR(CheckPath(folder, "--file_roots"));
    roots.folders_.push_back("/" + absl::StrJoin(NamesIn(folder), "/"));
  }
  return roots;
}

absl::Status Roots::RequireAny() const {
  if (!folders_.empty()) return absl::OkStatus();
  return Error(v1::REASON_FORBIDDEN,
               "files are off, since the service has no --file_roots")
      .Remedy(
          "Start uiwired with, for example, --file_roots=/sdcard/Download.");
}

absl::StatusOr<RootedPath> Roots::Locate(absl::string_view path,
                                         absl::string_view field) const {
  RETURN_IF_ERROR(RequireAny());
  RETURN_IF_ERROR(CheckPath(path, field));
  // The outermost, so that a link may lead anywhere in it.
  std::optional<RootedPath> place;
  for (const std::string& root : folders_) {
    auto names = NamesBelow(root, path);
    if (names && (!place || root.size() < place->root.size()))
      place = {root, *std::move(names)};
  }
  if (place) return *place;
  return Error(v1::REASON_FORBIDDEN, field, ": ", Quoted(path, 200),
               " is not inside ", absl::StrJoin(folders_, " or "),
               " (--file_roots)")
      .Remedy("Use a path inside those folders.");
}

}  // namespace uiwire::service
