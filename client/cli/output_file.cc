#include "client/cli/output_file.h"

#include <unistd.h>

#include <filesystem>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "client/cli/session.h"

namespace uiwire::cli {

OutputFile::OutputFile(const std::string& path) : path_(path) {
  if (path == "-") return;
  if (std::error_code missing; !std::filesystem::is_other(path, missing) &&
                               !std::filesystem::is_symlink(path, missing))
    partial_ = absl::StrCat(path, ".", getpid(), ".part");
  file_.open(partial_.empty() ? path : partial_, std::ios::binary);
  if (!file_) throw FileFailure("write", path);
}

OutputFile::~OutputFile() { std::remove(partial_.c_str()); }

void OutputFile::Append(absl::string_view bytes) {
  std::ostream& out = path_ == "-" ? std::cout : file_;
  if (!out.write(bytes.data(), bytes.size()).flush())
    throw FileFailure("write", path_);
}

void OutputFile::Finish() {
  if (!partial_.empty() && std::rename(partial_.c_str(), path_.c_str()) != 0)
    throw FileFailure("write", path_);
}

}  // namespace uiwire::cli
