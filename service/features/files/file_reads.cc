#include "service/features/files/file_reads.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "service/base/digest.h"
#include "service/base/text.h"

namespace uiwire::service {
namespace {

bool FitsGlob(const std::string& glob, const PhonePath& folder,
              const PhonePath& entry) {
  const size_t start = absl::StrContains(glob, '/')
                           ? JoinPath(folder.shown, "").size()
                           : entry.shown.rfind('/') + 1;
  const auto fits = [&](const char* pattern) {
    return fnmatch(pattern, entry.shown.c_str() + start, 0) == 0;
  };
  // A leading `**/` may also stand for no folder at all.
  return glob.empty() || fits(glob.c_str()) ||
         (absl::StartsWith(glob, "**/") && fits(glob.c_str() + 3));
}

// Stops one past `limit`.
void SearchText(const std::string& content, const PhonePath& file,
                const v1::SearchFilesRequest& request, int limit,
                v1::SearchFilesResponse& found) {
  constexpr size_t kShownAround = 200;
  const std::string sought = request.ignore_case()
                                 ? absl::AsciiStrToLower(request.text())
                                 : request.text();
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(content, '\n')) {
    ++number;
    const size_t at = request.ignore_case()
                          ? absl::AsciiStrToLower(line).find(sought)
                          : line.find(sought);
    if (at == std::string::npos) continue;
    v1::FileMatch& match = *found.add_matches();
    match.set_path(ValidUtf8(file.shown));
    match.set_line_number(number);
    match.set_line(ValidUtf8(absl::StripSuffix(line, "\r")
                                 .substr(at - std::min(at, kShownAround),
                                         2 * kShownAround + sought.size())));
    if (found.matches_size() > limit) return;
  }
}

// Leaves the files that have to be fetched to be searched.
void DropThoseWithout(const v1::SearchFilesRequest& request, Files& device,
                      const PhonePath& folder,
                      std::vector<PhonePath>& entries) {
  std::vector<std::string> paths;
  uint64_t bytes = 0;
  for (const PhonePath& entry : entries) {
    paths.push_back(entry.path.substr(JoinPath(folder.path, "").size()));
    bytes += entry.stat->size;
  }
  // Fetching so little takes no longer than asking.
  if (paths.size() <= 32 && bytes <= 1 << 20) return;
  const std::vector<bool> lacks =
      device.RuleOut(folder.path, paths, request.text(), request.ignore_case());
  std::vector<PhonePath> left;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (!lacks[i]) left.push_back(std::move(entries[i]));
  }
  entries = std::move(left);
}

}  // namespace

absl::StatusOr<v1::ListFilesResponse> ListFiles(
    PhoneFiles& files, const PhonePath& folder,
    const v1::ListFilesRequest& request, int page_size) {
  std::string after;
  if (!absl::WebSafeBase64Unescape(request.page_token(), &after) ||
      (!after.empty() && !absl::StartsWith(after, folder.shown))) {
    return InvalidField("page_token", "is not from a listing of this folder");
  }
  int unreadable = 0;
  ASSIGN_OR_RETURN(
      const std::vector<PhonePath> entries,
      files.List(folder,
                 request.recursive() || absl::StrContains(request.glob(), '/'),
                 unreadable));
  v1::ListFilesResponse page;
  for (const PhonePath& entry : entries) {
    if (entry.shown <= after || !FitsGlob(request.glob(), folder, entry))
      continue;
    if (page.files_size() == page_size) {
      page.set_next_page_token(absl::WebSafeBase64Escape(after));
      break;
    }
    *page.add_files() = entry.Info();
    after = entry.shown;
  }
  return page;
}

absl::StatusOr<v1::ReadFileResponse> ReadFile(
    PhoneFiles& files, const PhonePath& file,
    const v1::ReadFileRequest& request, size_t max_bytes) {
  constexpr size_t kMostInOneReply = 64 << 20;
  const size_t room = std::min(max_bytes, kMostInOneReply);
  const size_t wanted = request.has_length() ? request.length() : SIZE_MAX;
  v1::ReadFileResponse read;
  std::string& content = *read.mutable_content();
  size_t to_skip = request.offset();  // The protocol cannot seek.
  RETURN_IF_ERROR(files.Read(file, [&](absl::string_view piece) {
    absl::StrAppend(&content, absl::ClippedSubstr(piece, to_skip));
    to_skip -= std::min(to_skip, piece.size());
    return content.size() <= std::min(wanted, room);
  }));
  read.set_truncated(content.size() > wanted);
  if (read.truncated()) content.resize(wanted);
  if (content.size() > room) {
    return Error(v1::REASON_TOO_LARGE, Quoted(file.shown, 200), " has ",
                 file.stat->size, " bytes, and this reply can hold ", room,
                 " (max_reply_bytes)")
        .Remedy("Use DownloadFile, or give a length.");
  }
  *read.mutable_file() = file.Info();
  if (request.offset() == 0 && !read.truncated())
    read.set_sha256(Sha256Hex(content));
  return read;
}

absl::StatusOr<v1::SearchFilesResponse> SearchFiles(
    PhoneFiles& files, const PhonePath& start,
    const v1::SearchFilesRequest& request, int limit) {
  const bool is_one_file = start.RequireFile().ok();
  int skipped = 0;
  std::vector<PhonePath> entries = {start};
  if (!is_one_file) {
    ASSIGN_OR_RETURN(entries, files.List(start, /*recursive=*/true, skipped));
  }
  v1::SearchFilesResponse found;
  if (!is_one_file) {
    std::erase_if(entries, [&](const PhonePath& entry) {
      return !S_ISREG(entry.stat->mode) ||
             !FitsGlob(request.glob(), start, entry);
    });
    skipped += std::erase_if(entries, [](const PhonePath& entry) {
      return entry.stat->size > PhoneFiles::kLargestInMemory;
    });
    DropThoseWithout(request, files.device(), start, entries);
  }
  for (size_t i = 0; i < entries.size(); ++i) {
    constexpr size_t kAtOnce = 128;
    if (i % kAtOnce == 0) {
      std::vector<std::string> next;
      for (size_t j = i; j < std::min(i + kAtOnce, entries.size()); ++j)
        next.push_back(entries[j].path);
      RETURN_IF_ERROR(files.device().ExpectReads(next));
    }
    const PhonePath& entry = entries[i];
    const absl::StatusOr<std::string> content = files.ReadWhole(entry);
    const v1::Reason reason = ReasonOf(content.status());
    const bool is_this_file_only = reason == v1::REASON_PERMISSION_DENIED ||
                                   reason == v1::REASON_REMOTE_FILE_NOT_FOUND ||
                                   reason == v1::REASON_TOO_LARGE;
    if (is_one_file || !is_this_file_only) RETURN_IF_ERROR(content.status());
    if (!content.ok() || absl::StrContains(*content, '\0')) {
      ++skipped;
      continue;
    }
    SearchText(*content, entry, request, limit, found);
    if (found.matches_size() <= limit) continue;
    found.mutable_matches()->RemoveLast();
    found.set_truncated(true);
    break;
  }
  found.set_skipped_count(skipped);
  return found;
}

}  // namespace uiwire::service
