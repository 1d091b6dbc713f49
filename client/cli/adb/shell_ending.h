#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace uiwire::cli {

// Gives a shell stream that is cut off an exit code. Some releases of adb would
// exit with 0.
class ShellEnding {
 public:
  explicit ShellEnding(absl::string_view service) {
    const absl::string_view head = service.substr(0, service.find(':'));
    has_packets_ = head == "abb" || (head.substr(0, 6) == "shell," &&
                                     head.find(",v2") != head.npos);
  }

  // What may be passed on now. A part of a packet is kept back.
  std::string Pass(std::string bytes) {
    if (!has_packets_ || has_exited_) return bytes;
    if (!kept_.empty()) bytes = kept_ + bytes;
    size_t whole = 0;
    while (bytes.size() - whole >= kHeader) {
      size_t size = 0;
      for (size_t i = kHeader - 1; i > 0; --i)
        size = size << 8 | static_cast<unsigned char>(bytes[whole + i]);
      if (bytes.size() - whole - kHeader < size) break;
      if (bytes[whole] == kExit) has_exited_ = true;
      whole += kHeader + size;
    }
    kept_ = bytes.substr(whole);
    bytes.resize(whole);
    return bytes;
  }

  // Nothing follows an exit code.
  bool has_exited() const { return has_exited_; }

  // What follows the stream's last bytes: 255, as from ssh.
  std::string Last() const {
    return has_packets_ && !has_exited_ ? std::string{kExit, 1, 0, 0, 0, '\xff'}
                                        : "";
  }

 private:
  static constexpr size_t kHeader = 5;
  static constexpr char kExit = 3;

  bool has_packets_;
  bool has_exited_ = false;
  std::string kept_;
};

}  // namespace uiwire::cli
