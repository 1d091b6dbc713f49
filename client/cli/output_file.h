#pragma once

#include <fstream>
#include <string>

#include "absl/strings/string_view.h"

namespace uiwire::cli {

// A file that appears only once it is whole. A link, a device, a pipe and "-"
// are written to directly, since they must not be renamed over. It throws
// Failure.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  ~OutputFile();

  // Where the bytes wait. Empty if they go directly.
  const std::string& partial() const { return partial_; }
  void Append(absl::string_view bytes);
  void Finish();

 private:
  const std::string path_;
  std::string partial_;
  std::ofstream file_;
};

}  // namespace uiwire::cli
