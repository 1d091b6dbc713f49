#pragma once

#include <sys/stat.h>

#include <cstdio>
#include <functional>
#include <memory>
#include <string>

#include "client/cli/session.h"

namespace uiwire::cli {

// A file to send, which can be read more than once. Threads: any.
class LocalFile {
 public:
  // "-" is standard input, and a pipe is copied first. Throws Failure.
  explicit LocalFile(std::string name);

  int64_t size() const { return opened_.st_size; }

  // Gives `take` each piece, until it returns false. It is an error if the file
  // cannot be read, or is no longer as it was when it was opened.
  grpc::Status ForEachPiece(
      const std::function<bool(std::string&)>& take) const;

 private:
  using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  Stream CopyOf(std::FILE* pipe) const;

  std::string name_;
  Stream stream_;
  struct stat opened_ = {};
};

}  // namespace uiwire::cli
