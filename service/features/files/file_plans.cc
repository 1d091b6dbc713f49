#include "service/features/files/file_plans.h"

#include <re2/re2.h>

#include <cstring>

#include "absl/strings/match.h"
#include "service/base/digest.h"
#include "service/base/text.h"
#include "service/base/validation.h"
#include "service/calls/session.h"
#include "service/calls/upload.h"
#include "service/features/files/atomic_write.h"
#include "service/features/files/file_reads.h"
#include "service/features/files/unified_diff.h"

namespace uiwire::service {
namespace {

constexpr DurationRule kFileTimeout = {30s, kOverZero, 60min};
constexpr DurationRule kTransferTimeout = {10min, kOverZero, 60min};

template <typename Response>
using FileWork = std::function<absl::StatusOr<Response>(
    const Session&, PhoneFiles&, const PhonePath&)>;

// Checks the request's path and timeout, and gives `work` what the path names.
template <typename Response, typename Request>
absl::StatusOr<Plan<Response>> AtPath(const Request& request,
                                      const Roots& roots,
                                      FileWork<Response> work,
                                      Queue queue = Queue::kFiles) {
  ASSIGN_OR_RETURN(const RootedPath place,
                   roots.Locate(request.path(), "path"));
  ASSIGN_OR_RETURN(const Duration timeout,
                   CHECKED_DURATION("", request, timeout,
                                    queue == Queue::kFiles ? kFileTimeout
                                                           : kTransferTimeout));
  if constexpr (requires { request.if_sha256(); }) {
    if (!RE2::FullMatch(request.if_sha256(), "([0-9a-f]{64})?"))
      return InvalidField("if_sha256", "is not 64 lower-case hex digits");
    if (place.names.empty() || absl::EndsWith(request.path(), "/"))
      return InvalidField("path", "names a folder");
  }
  if constexpr (requires { request.glob(); }) {
    if (request.glob().size() > 256 || absl::StrContains(request.glob(), '\0'))
      return InvalidField("glob", "is over 256 bytes, or holds NUL");
  }
  return PlanWithPart<Response, Files>(
      queue, timeout,
      [&roots, place, work = std::move(work)](
          Files& device, const Session& session) -> absl::StatusOr<Response> {
        PhoneFiles files(device, roots);
        ASSIGN_OR_RETURN(const PhonePath found, files.Find(place));
        return work(session, files, found);
      });
}

template <typename Request>
std::optional<std::string> ExpectedHash(const Request& request) {
  return request.has_if_sha256() ? std::optional(request.if_sha256())
                                 : std::nullopt;
}

Replacement AllAtOnce(std::string content,
                      std::optional<std::string> if_sha256) {
  return {[content = std::move(content)]() mutable {
            return std::exchange(content, {});
          },
          std::move(if_sha256)};
}

template <typename Response>
absl::StatusOr<Response> Replace(const Session& session, PhoneFiles& files,
                                 const PhonePath& target,
                                 const Replacement& replacement,
                                 absl::string_view verb) {
  ASSIGN_OR_RETURN(const Written written,
                   WriteAtomically(session, files, target, replacement));
  Response response;
  *response.mutable_file() = written.file;
  response.set_sha256(written.sha256);
  response.set_summary(absl::StrCat(verb, " ", Quoted(target.shown, 200), ", ",
                                    Plural(written.file.size(), "byte")));
  return response;
}

// The file that a change is to be made to.
absl::StatusOr<std::string> ReadForChange(
    PhoneFiles& files, const PhonePath& file,
    const std::optional<std::string>& expected) {
  ASSIGN_OR_RETURN(std::string content, files.ReadWhole(file));
  if (!expected || *expected == Sha256Hex(content)) return content;
  return Error(v1::REASON_CONFLICT, Quoted(file.shown, 200),
               " is not as if_sha256 expects; nothing was written");
}

// The contents of an upload, as its messages arrive.
class UploadReader {
 public:
  UploadReader(const Call& call, const v1::UploadFileRequest& first,
               UploadFeed& rest, Instant deadline)
      : call_(call),
        unread_(first.content()),
        ended_(first.last()),
        rest_(rest),
        deadline_(deadline) {}

  absl::StatusOr<std::string> operator()() {
    while (unread_.empty() && !ended_) {
      auto next = NextOfUpload(call_, rest_, deadline_);
      RETURN_IF_ERROR(next.status());
      unread_ = std::move(*next->mutable_content());
      ended_ = next->last();
      next->clear_content();
      next->clear_last();
      if (next->ByteSizeLong() > 0)
        return InvalidField(
            "request",
            "after the first message, only content and last may be set");
    }
    return std::exchange(unread_, {});
  }

 private:
  const Call& call_;
  std::string unread_;
  bool ended_;
  UploadFeed& rest_;
  const Instant deadline_;
};

absl::StatusOr<Plan<v1::UploadFileResponse>> PlanMedia(
    const v1::UploadFileRequest& first,
    FileWork<v1::UploadFileResponse> receive) {
  static const RE2& media = *new RE2(
      R"((?i)[^/.\x00-\x1f][^/\x00-\x1f]{0,199}\.(?:png|jpe?g|gif|webp|heic|(mp4|mov|webm)))");
  std::string video_ending;
  if (!first.path().empty())
    return InvalidField("media_name", "does not go with path");
  if (!RE2::FullMatch(first.media_name(), media, &video_ending))
    return InvalidField("media_name", Quoted(first.media_name()),
                        " is not a file name that ends in png, jpg, jpeg, gif, "
                        "webp, heic, mp4, mov or webm");
  ASSIGN_OR_RETURN(const Duration timeout,
                   CHECKED_DURATION("", first, timeout, kTransferTimeout));
  return PlanWithPart<v1::UploadFileResponse, Files>(
      Queue::kTransfers, timeout,
      [name = first.media_name(), is_video = !video_ending.empty(),
       receive = std::move(receive)](Files& device, const Session& session)
          -> absl::StatusOr<v1::UploadFileResponse> {
        const std::string folder = device.MediaFolder(is_video);
        ASSIGN_OR_RETURN(const Roots roots, Roots::Parse({folder}));
        PhoneFiles files(device, roots);
        ASSIGN_OR_RETURN(PhonePath target, files.Find({folder, {name}}));
        // As the gallery itself does when a name is taken.
        for (int n = 1; target.stat && n < 1000; ++n) {
          const std::string numbered = std::string(name).insert(
              name.rfind('.'), absl::StrCat(" (", n, ")"));
          ASSIGN_OR_RETURN(target, files.Find({folder, {numbered}}));
        }
        ASSIGN_OR_RETURN(const v1::UploadFileResponse written,
                         receive(session, files, target));
        ASSIGN_OR_RETURN(const Confirmation listed,
                         device.AddToGallery(target.shown, session.gate));
        return Outcome{written.summary(), listed}.AddTo(written);
      });
}

Plan<v1::ListFilesResponse> ListRoots(const Roots& roots, Duration timeout) {
  return PlanWithPart<v1::ListFilesResponse, Files>(
      Queue::kFiles, timeout,
      [&roots](Files& device,
               const Session&) -> absl::StatusOr<v1::ListFilesResponse> {
        PhoneFiles files(device, roots);
        v1::ListFilesResponse list;
        for (const std::string& root : roots.folders()) {
          ASSIGN_OR_RETURN(const PhonePath found, files.Find({root}));
          if (found.stat) *list.add_files() = found.Info();
        }
        return list;
      });
}

}  // namespace

absl::StatusOr<Plan<v1::ListFilesResponse>> PlanFiles(
    const v1::ListFilesRequest& request, const Roots& roots) {
  RETURN_IF_ERROR(roots.RequireAny());
  ASSIGN_OR_RETURN(const Duration timeout,
                   CHECKED_DURATION("", request, timeout, kFileTimeout));
  if (request.path().empty()) return ListRoots(roots, timeout);
  ASSIGN_OR_RETURN(const int page_size,
                   CHECKED_NUMBER("", request, page_size, 200, 1, 1000));
  return AtPath<v1::ListFilesResponse>(
      request, roots,
      [=](const Session&, PhoneFiles& files, const PhonePath& folder) {
        return ListFiles(files, folder, request, page_size);
      });
}

absl::StatusOr<Plan<v1::ReadFileResponse>> PlanFiles(
    const v1::ReadFileRequest& request, const Roots& roots) {
  if (request.offset() < 0) return InvalidField("offset", "is negative");
  RETURN_IF_ERROR(CHECKED_NUMBER("", request, length, 0, 0, INT_MAX).status());
  return AtPath<v1::ReadFileResponse>(
      request, roots,
      [=](const Session& session, PhoneFiles& files, const PhonePath& file) {
        return ReadFile(files, file, request, session.call.max_reply_bytes);
      });
}

absl::StatusOr<Plan<v1::SearchFilesResponse>> PlanFiles(
    const v1::SearchFilesRequest& request, const Roots& roots) {
  RETURN_IF_ERROR(roots.RequireAny());
  if (request.text().empty() || request.text().size() > 1024 ||
      absl::StrContains(request.text(), '\n')) {
    return InvalidField("text", "must be one line of 1 to 1024 bytes");
  }
  ASSIGN_OR_RETURN(const int limit,
                   CHECKED_NUMBER("", request, limit, 100, 1, 1000));
  return AtPath<v1::SearchFilesResponse>(
      request, roots,
      [=](const Session&, PhoneFiles& files, const PhonePath& start) {
        return SearchFiles(files, start, request, limit);
      });
}

absl::StatusOr<Plan<v1::WriteFileResponse>> PlanFiles(
    const v1::WriteFileRequest& request, const Roots& roots) {
  const auto kept = std::make_shared<const v1::WriteFileRequest>(
      request);  // Plans are copied.
  return AtPath<v1::WriteFileResponse>(
      request, roots,
      [kept](const Session& session, PhoneFiles& files,
             const PhonePath& target) {
        return Replace<v1::WriteFileResponse>(
            session, files, target,
            AllAtOnce(kept->content(), ExpectedHash(*kept)), "wrote");
      });
}

absl::StatusOr<Plan<v1::EditFileResponse>> PlanFiles(
    const v1::EditFileRequest& request, const Roots& roots) {
  RETURN_IF_ERROR(roots.RequireAny());
  if (request.old_text().empty())
    return InvalidField("old_text", "is required");
  const auto edit = std::make_shared<const v1::EditFileRequest>(request);
  return AtPath<v1::EditFileResponse>(
      request, roots,
      [edit](const Session& session, PhoneFiles& files,
             const PhonePath& file) -> absl::StatusOr<v1::EditFileResponse> {
        ASSIGN_OR_RETURN(const std::string before,
                         ReadForChange(files, file, ExpectedHash(*edit)));
        const std::string& old_text = edit->old_text();
        std::string after;
        size_t count = 0;
        size_t copied = 0;
        // An overlapping one counts against "once", since either could be
        // meant.
        for (const char* at = before.data(); count < 2 || edit->replace_all();
             ++count) {
          at = static_cast<const char*>(
              memmem(at, before.data() + before.size() - at, old_text.data(),
                     old_text.size()));
          if (at == nullptr) break;
          after
              .append(before, copied,
                      std::max<ptrdiff_t>(at - before.data() - copied, 0))
              .append(edit->new_text());
          if (after.size() > 2 * PhoneFiles::kLargestInMemory)
            return Error(v1::REASON_TOO_LARGE,
                         "the edited file would be over 32 MiB");
          copied = at - before.data() + old_text.size();
          at += edit->replace_all() ? old_text.size() : 1;
        }
        if (count == 0)
          return InvalidField(
              "old_text", "does not occur in the file; nothing was written");
        if (count > 1 && !edit->replace_all()) {
          return InvalidField("old_text",
                              "occurs more than once; nothing was written")
              .Remedy("Add the text around it, or set replace_all.");
        }
        ASSIGN_OR_RETURN(
            auto response,
            Replace<v1::EditFileResponse>(
                session, files, file,
                AllAtOnce(after.append(before, copied), Sha256Hex(before)),
                "edited"));
        response.set_replacement_count(count);
        return response;
      });
}

absl::StatusOr<Plan<v1::PatchFileResponse>> PlanFiles(
    const v1::PatchFileRequest& request, const Roots& roots) {
  RETURN_IF_ERROR(roots.RequireAny());
  if (request.diff().size() > 1 << 20)
    return InvalidField("diff", "is over 1 MiB");
  ASSIGN_OR_RETURN(UnifiedDiff parsed, UnifiedDiff::Parse(request.diff()));
  return AtPath<v1::PatchFileResponse>(
      request, roots,
      [diff = std::make_shared<UnifiedDiff>(std::move(parsed)),
       expected = ExpectedHash(request)](
          const Session& session, PhoneFiles& files,
          const PhonePath& file) -> absl::StatusOr<v1::PatchFileResponse> {
        const bool is_new = !file.stat && diff->creates();
        ASSIGN_OR_RETURN(const std::string before,
                         is_new ? "" : ReadForChange(files, file, expected));
        ASSIGN_OR_RETURN(std::string after, diff->Apply(before));
        return Replace<v1::PatchFileResponse>(
            session, files, file,
            AllAtOnce(std::move(after),
                      is_new ? expected.value_or("") : Sha256Hex(before)),
            "patched");
      });
}

absl::StatusOr<Plan<v1::DownloadFileResponse>> PlanDownload(
    const v1::DownloadFileRequest& request, const Roots& roots,
    std::shared_ptr<DownloadFeed> feed) {
  const auto send =
      [feed](
          const Session& session, PhoneFiles& files,
          const PhonePath& file) -> absl::StatusOr<v1::DownloadFileResponse> {
    constexpr size_t kPiece = 256 << 10;
    RETURN_IF_ERROR(file.RequireFile());
    v1::DownloadFileResponse message;
    *message.mutable_file() = file.Info();
    absl::Status taken;
    RETURN_IF_ERROR(files.Read(file, [&](absl::string_view piece) {
      absl::StrAppend(message.mutable_content(), piece);
      if (message.content().size() < kPiece) return true;
      feed->Push(message);
      message.Clear();
      taken = AwaitStream<std::monostate>(
                  session.call, session.deadline,
                  [&](auto emptied) { feed->WhenEmpty(emptied); })
                  .status();
      if (feed->closed())
        taken = Error(v1::REASON_CANCELLED, "the caller has gone");
      return taken.ok();
    }));
    RETURN_IF_ERROR(taken);
    feed->Push(message);
    ASSIGN_OR_RETURN(const auto now, files.device().Stat(file.path));
    // One that only grew, as a log does, was read whole as it was at some
    // moment.
    if (now != file.stat && (!now || now->size <= file.stat->size))
      return Error(v1::REASON_CONFLICT, Quoted(file.shown, 200),
                   " changed while it was read");
    return v1::DownloadFileResponse();
  };
  return AtPath<v1::DownloadFileResponse>(request, roots, send,
                                          Queue::kTransfers);
}

absl::StatusOr<Plan<v1::UploadFileResponse>> PlanUpload(
    const v1::UploadFileRequest& first, const Roots& roots,
    std::shared_ptr<UploadFeed> rest) {
  if (!first.idempotency_key().empty() && first.sha256().empty() &&
      !first.last())
    return InvalidField("sha256", "is required with an idempotency_key");
  const auto receive =
      [rest, kept = std::make_shared<const v1::UploadFileRequest>(first)](
          const Session& session, PhoneFiles& files, const PhonePath& target) {
        return Replace<v1::UploadFileResponse>(
            session, files, target,
            {UploadReader(session.call, *kept, *rest, session.deadline),
             ExpectedHash(*kept), kept->sha256(), !kept->omit_sha256()},
            "wrote");
      };
  if (!first.media_name().empty()) return PlanMedia(first, receive);
  return AtPath<v1::UploadFileResponse>(first, roots, receive,
                                        Queue::kTransfers);
}

}  // namespace uiwire::service
