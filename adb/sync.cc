#include "adb/sync.h"

#include <cerrno>
#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "adb/failure.h"
#include "adb/little_endian.h"

namespace uiwire::adb {
namespace {

constexpr size_t kLargestChunk = 64 << 10;
constexpr size_t kStatSizeV1 = 16;
constexpr size_t kStatSizeV2 = 72;

absl::Status OutOfStep() {
  return Fail(Failure::kProtocol, "the device's sync service sent nonsense");
}

// A reply to STAT or LST2, or the start of a folder's entry.
FileStat ParseStat(absl::string_view record) {
  const auto at = [&](size_t offset, size_t size) {
    return FromLittleEndian(record.substr(offset, size));
  };
  if (record.size() < kStatSizeV2)
    return {static_cast<uint32_t>(at(4, 4)), at(8, 4),
            static_cast<int64_t>(at(12, 4))};
  return {static_cast<uint32_t>(at(24, 4)), at(40, 8),
          static_cast<int64_t>(at(56, 8))};
}

}  // namespace

absl::StatusOr<Sync> Sync::Open(const Transport& transport, Deadline deadline) {
  const absl::StatusOr<bool> stat_v2 =
      transport.HasFeature("stat_v2", deadline);
  if (!stat_v2.ok()) return stat_v2.status();
  const bool ls_v2 =
      *stat_v2 && transport.HasFeature("ls_v2", deadline).value_or(false);
  absl::StatusOr<Socket> socket = transport.Open("sync:", deadline);
  if (!socket.ok()) return socket.status();
  return Sync(*std::move(socket), {*stat_v2, ls_v2}, deadline);
}

absl::Status Sync::Ask(absl::string_view id, absl::string_view path) {
  if (!asked_.empty()) return OutOfStep();
  if (path.size() > kLongestPath)
    return Fail(Failure::kTooLarge, "adb takes paths of at most 1024 bytes");
  return socket_.Write(absl::StrCat(id, ToLittleEndian(path.size()), path),
                       deadline_);
}

absl::Status Sync::Refusal(absl::string_view header) {
  const size_t size = FromLittleEndian(header.substr(4, 4));
  if (!absl::StartsWith(header, "FAIL") || size > kLargestChunk)
    return OutOfStep();
  const absl::StatusOr<std::string> words = socket_.Read(size, deadline_);
  return words.ok() ? Fail(Failure::kFileRefused, *words) : words.status();
}

absl::StatusOr<std::optional<FileStat>> Sync::Stat(absl::string_view path) {
  const absl::string_view id = features_.stat_v2 ? "LST2" : "STAT";
  if (absl::Status s = Ask(id, path); !s.ok()) return s;
  const absl::StatusOr<std::string> record =
      socket_.Read(features_.stat_v2 ? kStatSizeV2 : kStatSizeV1, deadline_);
  if (!record.ok()) return record.status();
  if (!absl::StartsWith(*record, id)) return OutOfStep();
  const int error =
      features_.stat_v2 ? FromLittleEndian(record->substr(4, 4)) : 0;
  if (error != 0 && error != ENOENT)
    return Fail(Failure::kFileRefused, std::strerror(error));
  const FileStat stat = ParseStat(*record);
  return error != 0 || stat.mode == 0 ? std::nullopt : std::optional(stat);
}

absl::StatusOr<std::vector<FolderEntry>> Sync::List(absl::string_view path,
                                                    size_t most) {
  if (absl::Status s = Ask(features_.ls_v2 ? "LIS2" : "LIST", path); !s.ok())
    return s;
  const size_t stat_size = features_.ls_v2 ? kStatSizeV2 : kStatSizeV1;
  std::vector<FolderEntry> entries;
  while (entries.size() <= most) {
    const absl::StatusOr<std::string> record =
        socket_.Read(stat_size + 4, deadline_);
    if (!record.ok()) return record.status();
    if (absl::StartsWith(*record, "DONE")) return entries;
    const size_t name_size = FromLittleEndian(record->substr(stat_size));
    if (!absl::StartsWith(*record, features_.ls_v2 ? "DNT2" : "DENT") ||
        name_size > kLongestPath)
      return OutOfStep();
    absl::StatusOr<std::string> name = socket_.Read(name_size, deadline_);
    if (!name.ok()) return name.status();
    if (name->empty() || absl::StrContains(*name, '/')) return OutOfStep();
    entries.push_back({*std::move(name), ParseStat(*record)});
  }
  return Fail(Failure::kTooLarge,
              absl::StrCat("the folder has over ", most, " entries"));
}

absl::Status Sync::AskAhead(const std::vector<std::string>& paths) {
  if (!asked_.empty()) return OutOfStep();
  std::string requests;
  for (const std::string& path : paths) {
    if (path.size() > kLongestPath) break;
    absl::StrAppend(&requests, "RECV", ToLittleEndian(path.size()), path);
    asked_.push_back(path);
  }
  return socket_.Write(requests, deadline_);
}

absl::Status Sync::Receive(absl::string_view path,
                           const std::function<bool(absl::string_view)>& take) {
  if (!asked_.empty() && asked_.front() == path) {
    asked_.pop_front();
  } else if (absl::Status s = Ask("RECV", path); !s.ok()) {
    return s;
  }
  while (true) {
    const absl::StatusOr<std::string> header = socket_.Read(8, deadline_);
    if (!header.ok() || absl::StartsWith(*header, "DONE"))
      return header.status();
    const size_t size = FromLittleEndian(header->substr(4));
    if (!absl::StartsWith(*header, "DATA") || size > kLargestChunk)
      return Refusal(*header);
    const absl::StatusOr<std::string> chunk = socket_.Read(size, deadline_);
    if (!chunk.ok() || !take(*chunk)) return chunk.status();
  }
}

absl::Status Sync::BeginSend(absl::string_view path, uint32_t mode) {
  return Ask("SEND", absl::StrCat(path, ",", mode));
}

absl::Status Sync::Send(absl::string_view bytes) {
  // In one write, since each wakes the adb server.
  chunks_.clear();
  for (; !bytes.empty(); bytes = absl::ClippedSubstr(bytes, kLargestChunk)) {
    const absl::string_view chunk = bytes.substr(0, kLargestChunk);
    chunks_.append("DATA")
        .append(ToLittleEndian(chunk.size()))
        .append(chunk.data(), chunk.size());
  }
  if (socket_.Write(chunks_, deadline_).ok() && socket_.IsQuiet())
    return absl::OkStatus();
  // The device speaks early only to refuse, as when it is full.
  const absl::StatusOr<std::string> header = socket_.Read(8, deadline_);
  return header.ok() ? Refusal(*header) : header.status();
}

absl::Status Sync::EndSend(int64_t modified) {
  // If this fails, the reply says why.
  socket_.Write("DONE" + ToLittleEndian(modified), deadline_).IgnoreError();
  const absl::StatusOr<std::string> header = socket_.Read(8, deadline_);
  if (!header.ok() || absl::StartsWith(*header, "OKAY")) return header.status();
  return Refusal(*header);
}

}  // namespace uiwire::adb
