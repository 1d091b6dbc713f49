#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tests/support/rig.h"

namespace uiwire::service::test {

// Makes NAME.pem and NAME.key in `folder`, good for loopback, and returns their
// path less the suffix. It is signed by the pair `issuer`, or else is a CA.
inline std::string MakeCertificate(const std::filesystem::path& folder,
                                   const std::string& name,
                                   const std::string& issuer = "") {
  std::string stem = folder / name;
  std::vector<std::string> argv = {"openssl",
                                   "req",
                                   "-x509",
                                   "-newkey",
                                   "ec",
                                   "-pkeyopt",
                                   "ec_paramgen_curve:P-256",
                                   "-nodes",
                                   "-subj",
                                   "/CN=" + name,
                                   "-keyout",
                                   stem + ".key",
                                   "-out",
                                   stem + ".pem"};
  if (!issuer.empty()) {
    argv.insert(argv.end(), {"-CA", issuer + ".pem", "-CAkey", issuer + ".key",
                             "-addext", "basicConstraints=CA:false", "-addext",
                             "subjectAltName=DNS:localhost,IP:127.0.0.1"});
  }
  if (const Output made = RunProgram(argv); made.exit_code != 0)
    throw std::runtime_error(made.err);
  return stem;
}

// Runs `uiwire token`, and returns the token.
inline std::string MakeToken(const std::string& file,
                             const std::vector<std::string>& arguments) {
  std::vector<std::string> argv = {sim::SiblingProgram("uiwire"), "token",
                                   "--file", file};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  const Output made = RunProgram(argv);
  if (made.exit_code != 0) throw std::runtime_error(made.err);
  return made.out.substr(0, made.out.size() - 1);
}

}  // namespace uiwire::service::test
