#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "adb/transport.h"

namespace uiwire::adb {

struct FileStat {
  uint32_t mode = 0;
  uint64_t size = 0;
  int64_t modified = 0;

  bool operator==(const FileStat&) const = default;
};

struct FolderEntry {
  std::string name;
  FileStat stat;
};

// A device's files, over adb's sync protocol. The device's own refusals are
// kFileRefused, with its words. After any error the stream is spent.
// Threads: one at a time.
class Sync {
 public:
  static constexpr size_t kLongestPath = 1024;

  struct Features {
    bool stat_v2 = false;
    bool ls_v2 = false;
  };

  // Every call ends by `deadline`.
  static absl::StatusOr<Sync> Open(const Transport& transport,
                                   Deadline deadline);
  Sync(Socket socket, Features features, Deadline deadline)
      : socket_(std::move(socket)), features_(features), deadline_(deadline) {}

  // Does not follow a link at the end of the path. Empty if nothing is there
  // or, before Android 8, if the device will not say.
  absl::StatusOr<std::optional<FileStat>> Stat(absl::string_view path);

  // With `.` and `..`, unless the folder cannot be read. kTooLarge past `most`.
  absl::StatusOr<std::vector<FolderEntry>> List(absl::string_view path,
                                                size_t most);

  // Asks for a few files at once, which saves a round trip for each. The next
  // calls must be to Receive() them, in order.
  absl::Status AskAhead(const std::vector<std::string>& paths);

  // Gives `take` each piece. If it returns false, the stream is spent.
  absl::Status Receive(absl::string_view path,
                       const std::function<bool(absl::string_view)>& take);

  // The device removes a file whose stream closes before EndSend().
  absl::Status BeginSend(absl::string_view path, uint32_t mode);
  absl::Status Send(absl::string_view bytes);
  absl::Status EndSend(int64_t modified);

 private:
  absl::Status Ask(absl::string_view id, absl::string_view path);
  absl::Status Refusal(absl::string_view header);

  Socket socket_;
  Features features_;
  Deadline deadline_;
  std::deque<std::string> asked_;
  std::string chunks_;  // Kept for its memory.
};

}  // namespace uiwire::adb
