#include "service/features/files/atomic_write.h"

#include <mutex>

#include "service/base/digest.h"
#include "service/base/text.h"

namespace uiwire::service {
namespace {

// Some storage keeps times of its own, and a small file can be written twice in
// one of its seconds. Then only the hash shows that it was replaced.
constexpr size_t kAlwaysHashed = 8 << 20;

// Writers to one phone take turns to check a file and replace it.
struct RenameLock : std::timed_mutex {};

absl::Status Changed(const PhonePath& target, absl::string_view how) {
  return Error(v1::REASON_CONFLICT, Quoted(target.shown, 200), how,
               "; nothing was written");
}

// A file's time is only to the second, so only its bytes can tell.
absl::StatusOr<bool> HasHash(PhoneFiles& files, const PhonePath& file,
                             const std::string& sha256) {
  Sha256 digest;
  RETURN_IF_ERROR(files.Read(
      file, [&](absl::string_view piece) { return digest.Add(piece), true; }));
  return digest.Finish() == sha256;
}

absl::Status CheckUnchanged(PhoneFiles& files, const PhonePath& target,
                            const std::optional<std::string>& sha256) {
  ASSIGN_OR_RETURN(const auto now, files.device().Stat(target.path));
  if (now != target.stat) return Changed(target, " changed during the write");
  if (!sha256 || (sha256->empty() && !now)) return absl::OkStatus();
  if (sha256->empty() || !now)
    return Changed(target, now ? " already exists" : " does not exist");
  ASSIGN_OR_RETURN(const bool is_same, HasHash(files, target, *sha256));
  return is_same ? absl::OkStatus()
                 : Changed(target, " has changed since it was read");
}

absl::Status CheckReplaced(PhoneFiles& files, const PhonePath& target,
                           const FileStat& staged, const std::string& sha256) {
  ASSIGN_OR_RETURN(const auto now, files.device().Stat(target.path));
  if (now && now != target.stat && now->size == staged.size)
    return absl::OkStatus();
  ASSIGN_OR_RETURN(
      const bool is_new,
      now && !sha256.empty() ? HasHash(files, {target, now}, sha256) : false);
  if (is_new) return absl::OkStatus();
  return NotConfirmed("file", Quoted(target.shown, 200), " was written, and ",
                      now ? "holds something else" : "is not there")
      .Remedy("Check whether an app or a device policy guards that folder.");
}

}  // namespace

absl::StatusOr<Written> WriteAtomically(const Session& session,
                                        PhoneFiles& files,
                                        const PhonePath& target,
                                        const Replacement& replacement) {
  if (target.stat) RETURN_IF_ERROR(target.RequireFile());
  ASSIGN_OR_RETURN(const auto staged,
                   files.device().Stage(target, target.stat));
  Sha256 digest;
  size_t bytes = 0;
  const auto is_hashed = [&] {
    return replacement.wants_hash || !replacement.sha256.empty() ||
           bytes <= kAlwaysHashed;
  };
  ASSIGN_OR_RETURN(const FileStat stat, staged->Write([&] {
    absl::StatusOr<std::string> piece = replacement.next_piece();
    bytes += piece.ok() ? piece->size() : 0;
    if (piece.ok() && is_hashed()) digest.Add(*piece);
    return piece;
  }));
  Written written = {PhonePath{target, stat}.Info(),
                     is_hashed() ? digest.Finish() : ""};
  if (!replacement.sha256.empty() && replacement.sha256 != written.sha256)
    return InvalidField("sha256",
                        "is not that of the bytes sent; nothing was written");

  std::unique_lock turn(session.call.device->feature_data().Get<RenameLock>(),
                        std::defer_lock);
  // In slices, so that a task that is stopped does not wait for another's turn.
  // With a duration, ThreadSanitizer would not see the lock being taken.
  while (!turn.try_lock_until(Clock::System().WallNow() + 50ms))
    RETURN_IF_ERROR(session.CheckLive());
  RETURN_IF_ERROR(CheckUnchanged(files, target, replacement.if_sha256));
  if (!target.stat)
    RETURN_IF_ERROR(session.call.observer->BeforeAdding(
        session.call, {Note::kCreatedFile, target.path}));
  RETURN_IF_ERROR(staged->Commit(session.gate));
  RETURN_IF_ERROR(CheckReplaced(files, target, stat, written.sha256));
  return written;
}

}  // namespace uiwire::service
