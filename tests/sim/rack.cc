#include "tests/sim/rack.h"

#include <stdexcept>

#include "absl/strings/str_split.h"
#include "tests/sim/tools.h"

namespace uiwire::sim {

namespace fs = std::filesystem;

namespace {

std::vector<std::string> Applets(const fs::path& toybox) {
  auto [ours, theirs] = SocketPair();
  const Process list({.argv = {toybox}, .stdio = {-1, theirs.get(), -1}});
  theirs = Fd();
  std::string names;
  for (std::string more; !(more = ReadSome(ours.get())).empty();) names += more;
  return absl::StrSplit(names, absl::ByAnyChar(" \n"), absl::SkipEmpty());
}

}  // namespace

Rack::Rack(const Options& options) {
  const fs::path mksh = FindProgram("mksh");
  const fs::path toybox = FindProgram("toybox");
  if (mksh.empty() || toybox.empty() ||
      (!options.server && FindProgram("adb").empty())) {
    throw std::runtime_error(
        "mksh, toybox and adb must be on PATH; run ./dev setup");
  }
  const fs::path tools = folder() / "bin";
  fs::create_directory(tools);
  fs::copy_file(SiblingProgram("uiwire-sim-tool"), tools / "uiwire-sim-tool");
  fs::create_symlink(fs::canonical(mksh), tools / "sh");
  for (const auto& [name, tool] : Tools())
    fs::create_symlink("uiwire-sim-tool", tools / name);
  for (const std::string& applet : Applets(toybox)) {
    if (!fs::is_symlink(tools / applet))
      fs::create_symlink(fs::canonical(toybox), tools / applet);
  }
  sandboxed_ = options.sandbox && CanSandbox(MakeHome("probe"));
  if (options.server && options.sandbox && !sandboxed_)
    throw std::runtime_error(
        "bubblewrap cannot run here, so every user of that adb server would "
        "get your shell; --no_sandbox accepts that");
  endpoint_ =
      options.server
          ? *options.server
          : server_.emplace(folder(), /*is_guarded=*/!sandboxed_).endpoint();
}

ShellHome Rack::MakeHome(const std::string& name) const {
  const fs::path root = folder() / name;
  fs::create_directories(root / "data/local/tmp");
  fs::create_directories(root / "sdcard/Download");
  return {root, folder() / "bin", sandboxed_};
}

Phone& Rack::AddPhone(const PhoneOptions& options) {
  return *phones_.emplace_back(std::make_unique<Phone>(
      options, MakeHome("phone" + std::to_string(phones_.size())), endpoint_));
}

}  // namespace uiwire::sim
