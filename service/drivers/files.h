#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "service/drivers/confirmation.h"

namespace uiwire::service {

struct FileStat {
  bool operator==(const FileStat&) const = default;

  uint32_t mode = 0;  // As stat(2) has it.
  uint64_t size = 0;
  int64_t modified = 0;
};

struct DevicePath {
  std::string path;
  std::string shown;  // What errors call it.
};

// Gives the next bytes, and then none.
using PieceSource = std::function<absl::StatusOr<std::string>()>;
// Takes a piece, and returns whether it wants more.
using PieceSink = std::function<bool(absl::string_view)>;

// The new contents of a file, which wait beside it. The device itself removes
// them if this is destroyed, the link drops or the service dies.
class StagedFile {
 public:
  virtual ~StagedFile() = default;

  virtual absl::StatusOr<FileStat> Write(const PieceSource& source) = 0;
  // Replaces the file in one step. Only reading it shows that it did.
  virtual absl::Status Commit(const Gate& gate) = 0;
};

class Files {
 public:
  static constexpr char kName[] = "files";

  using Folder = std::vector<std::pair<std::string, FileStat>>;

  virtual ~Files() = default;

  // Does not follow a link at the end of the path. Unset if nothing is there.
  virtual absl::StatusOr<std::optional<FileStat>> Stat(
      const std::string& path) = 0;
  // PERMISSION_DENIED if it cannot be read, and TOO_LARGE past `most` entries.
  virtual absl::StatusOr<Folder> List(const DevicePath& folder,
                                      size_t most) = 0;
  // Each with its links followed, or empty if that fails.
  virtual absl::StatusOr<std::vector<std::string>> Resolve(
      const std::vector<std::string>& paths) = 0;
  virtual absl::Status Read(const DevicePath& file, const PieceSink& take) = 0;
  // Says that the next calls will Read() these, of which there are at most 128,
  // in order.
  virtual absl::Status ExpectReads(const std::vector<std::string>& /*paths*/) {
    return absl::OkStatus();
  }
  // For each of `paths`, from `folder`, whether it is a text file that
  // certainly lacks `text`, where the device can tell without sending it. Case
  // is that of ASCII.
  virtual std::vector<bool> RuleOut(const std::string& /*folder*/,
                                    const std::vector<std::string>& paths,
                                    absl::string_view /*text*/,
                                    bool /*ignore_case*/) {
    return std::vector<bool>(paths.size());
  }
  // It keeps the mode of the `old` file. The result borrows this object.
  virtual absl::StatusOr<std::unique_ptr<StagedFile>> Stage(
      const DevicePath& file, const std::optional<FileStat>& old) = 0;

  // Confirms that it is gone. What is no longer a file is left alone.
  virtual absl::Status Remove(const std::string& path, const Gate& gate) = 0;

  // Where a picture or a video for the gallery goes.
  virtual std::string MediaFolder(bool for_video) = 0;
  // Has the gallery list a file that is there.
  virtual absl::StatusOr<Confirmation> AddToGallery(const std::string& path,
                                                    const Gate& gate) = 0;
};

}  // namespace uiwire::service
