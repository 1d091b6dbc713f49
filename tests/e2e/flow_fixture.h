#pragma once

#include <fstream>

#include "tests/e2e/fixture.h"

namespace uiwire::service::test {

inline constexpr char kFlowHeader[] = "appId: com.example.demo\n---\n";

// Runs `uiwire flow` in a scratch folder.
class FlowFixture : public ServiceTest {
 protected:
  void SetUp() override { Begin(kFlowPhone, FlowServiceFlags()); }

  static std::vector<std::string> FlowServiceFlags() {
    return {"--driver=agent"};
  }

  void Write(const std::string& name, const std::string& text) {
    std::filesystem::create_directories(PathOf(name).parent_path());
    std::ofstream(PathOf(name), std::ios::binary) << text;
  }
  std::string Read(const std::string& name) {
    return sim::ReadWholeFile(PathOf(name));
  }
  std::filesystem::path PathOf(const std::string& name) const {
    return folder_.path() / name;
  }

  std::vector<std::string> FlowArgv(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(),
                     {"env", "-C", folder_.path(), "ANDROID_SERIAL=",
                      "MAESTRO_CITY=Oslo", "UIWIRE_ADDRESS=" + rig_.address(),
                      sim::SiblingProgram("uiwire"), "flow"});
    return arguments;
  }
  Output Flow(const std::vector<std::string>& arguments) {
    return RunProgram(FlowArgv(arguments));
  }

  Output RunSteps(const std::string& commands,
                  std::vector<std::string> options = {}) {
    Write("flow.yaml", kFlowHeader + commands);
    options.insert(options.begin(), {"run", "flow.yaml"});
    return Flow(options);
  }
  void MustPass(const std::string& commands,
                const std::vector<std::string>& options = {}) {
    const Output run = RunSteps(commands, options);
    EXPECT_EQ(run.exit_code, 0) << run.out << run.err;
  }

  const sim::PhoneOptions kFlowPhone = {.sdk = 35, .runs_agent = true};
  sim::ScratchFolder folder_;
};

}  // namespace uiwire::service::test
