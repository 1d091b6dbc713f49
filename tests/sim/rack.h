#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "tests/sim/adb_server.h"
#include "tests/sim/phone.h"
#include "tests/sim/process.h"

namespace uiwire::sim {

// Simulated phones, their files, and the adb server that they are plugged into.
class Rack {
 public:
  struct Options {
    std::optional<adb::Endpoint> server;  // Unset starts a private one.
    bool sandbox = true;                  // If this host allows it.
  };

  explicit Rack(const Options& options);

  // The phone is not yet plugged in.
  Phone& AddPhone(const PhoneOptions& options = {});

  const std::vector<std::unique_ptr<Phone>>& phones() const { return phones_; }
  const adb::Endpoint& endpoint() const { return endpoint_; }
  AdbServer& private_server() { return *server_; }
  const std::filesystem::path& folder() const { return scratch_.path(); }
  bool sandboxed() const { return sandboxed_; }

 private:
  ShellHome MakeHome(const std::string& name) const;

  ScratchFolder scratch_;
  std::optional<AdbServer> server_;
  adb::Endpoint endpoint_;
  bool sandboxed_ = false;
  std::vector<std::unique_ptr<Phone>> phones_;
};

}  // namespace uiwire::sim
