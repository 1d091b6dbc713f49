#pragma once

#include <mutex>
#include <set>
#include <string>

namespace uiwire::cli::flow {

// What has been typed into password fields during a run. Threads: any.
class Secrets {
 public:
  void Add(const std::string& secret);

  // `text` without the secrets, and safe for a terminal, XML and HTML.
  std::string Clean(std::string text) const;

 private:
  mutable std::mutex mutex_;
  std::set<std::string, std::greater<>> forms_;  // Each before its prefixes.
};

}  // namespace uiwire::cli::flow
