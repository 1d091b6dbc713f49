#include <fcntl.h>
#include <sys/stat.h>

#include <cstring>

#include "absl/strings/str_cat.h"
#include "tests/sim/servers.h"

namespace uiwire::sim {
namespace {

struct SyncRecord {
  std::string id;
  uint32_t value;
};

std::optional<SyncRecord> ReadRecord(int socket) {
  const std::optional<std::string> header = ReadExactly(socket, 8);
  if (!header) return std::nullopt;
  return SyncRecord{header->substr(0, 4), FromLittleEndian(header->substr(4))};
}

bool SendRecord(int socket, absl::string_view id, absl::string_view payload) {
  return WriteAll(socket,
                  absl::StrCat(id, LittleEndian(payload.size()), payload));
}

// A failure ends the connection.
bool SendFailure(int socket, absl::string_view what) {
  SendRecord(socket, "FAIL", absl::StrCat(what, ": ", std::strerror(errno)));
  return false;
}

bool SendStat(int socket, const std::string& path) {
  struct stat info = {};
  if (lstat(path.c_str(), &info) != 0) info = {};
  return WriteAll(socket, absl::StrCat("STAT", LittleEndian(info.st_mode),
                                       LittleEndian(info.st_size),
                                       LittleEndian(info.st_mtime)));
}

bool SendFile(int socket, const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) return SendFailure(socket, "open failed");
  for (std::string chunk; !(chunk = ReadSome(file.get())).empty();) {
    if (!SendRecord(socket, "DATA", chunk)) return false;
  }
  return SendRecord(socket, "DONE", "");
}

bool ReceiveFile(int socket, const std::string& path) {
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(),
                                      ignored);
  unlink(path.c_str());
  const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644));
  if (file.get() < 0) return SendFailure(socket, "couldn't create file");
  for (std::optional<SyncRecord> record; (record = ReadRecord(socket));) {
    if (record->id == "DONE") return SendRecord(socket, "OKAY", "");
    const std::optional<std::string> chunk = ReadExactly(socket, record->value);
    if (!chunk || !WriteAll(file.get(), *chunk)) break;
  }
  unlink(path.c_str());
  return false;
}

}  // namespace

void ServeSync(int socket, const std::filesystem::path& root) {
  for (bool open = true; open;) {
    const std::optional<SyncRecord> request = ReadRecord(socket);
    const auto name = request && request->value <= 1024
                          ? ReadExactly(socket, request->value)
                          : std::nullopt;
    if (!name) return;
    const std::string path =
        root.string() +
        std::filesystem::path("/" + *name).lexically_normal().string();
    open = (request->id == "STAT" && SendStat(socket, path)) ||
           (request->id == "RECV" && SendFile(socket, path)) ||
           (request->id == "SEND" &&
            ReceiveFile(socket, path.substr(0, path.rfind(','))));
  }
}

}  // namespace uiwire::sim
