#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace uiwire::service {

// A path on a phone, as a root and the names below it.
struct RootedPath {
  std::string root;
  std::vector<std::string> names;

  std::string path() const;
};

// The folders of a phone that callers may use. No I/O. Immutable.
class Roots {
 public:
  static absl::StatusOr<Roots> Parse(const std::vector<std::string>& folders);

  const std::vector<std::string>& folders() const { return folders_; }

  // FORBIDDEN, naming the flag, if there are none.
  absl::Status RequireAny() const;

  // By the path's words alone: PhoneFiles checks its links. Errors name
  // `field`.
  absl::StatusOr<RootedPath> Locate(absl::string_view path,
                                    absl::string_view field) const;

 private:
  std::vector<std::string> folders_;
};

// The names of `path` below `folder`, if it is that folder or inside it.
std::optional<std::vector<std::string>> NamesBelow(absl::string_view folder,
                                                   absl::string_view path);

std::string JoinPath(absl::string_view folder, absl::string_view name);

}  // namespace uiwire::service
