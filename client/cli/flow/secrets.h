#pragma once

#include <string>

#include "service/base/secrets.h"

namespace uiwire::cli::flow {

// Whether a variable's name says that its value is a secret.
bool NamesASecret(const std::string& name);

// `text`, safe for a terminal, XML and HTML.
std::string SafeText(const std::string& text);

// A run's passwords, secret variables and links' queries. Threads: any.
class Secrets : public service::Secrets {
 public:
  static constexpr char kMask[] = "••••";

  Secrets() : service::Secrets(SIZE_MAX, kMask) {}

  // Each is SafeText(), with no secret: of a sentence of ours, and of what an
  // app or a script wrote.
  std::string Clean(std::string sentence) const;
  std::string CleanOutput(std::string text) const;
};

}  // namespace uiwire::cli::flow
