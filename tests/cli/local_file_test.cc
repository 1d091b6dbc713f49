#include "client/cli/local_file.h"

#include <gmock/gmock.h>

#include <fstream>

#include "tests/sim/process.h"

namespace uiwire::cli {
namespace {

class LocalFileTest : public testing::Test {
 protected:
  LocalFileTest() { std::ofstream(path_) << content_; }

  const sim::ScratchFolder scratch_;
  const std::string path_ = scratch_.path() / "app.apk";
  const std::string content_ = std::string(1 << 20, 'x') + "end";
};

TEST_F(LocalFileTest, IsReadWholeEachTimeEvenIfAnotherTakesItsName) {
  const LocalFile file(path_);
  for (int pass = 0; pass < 2; ++pass) {
    std::string read;
    EXPECT_TRUE(file.ForEachPiece([&](const std::string& piece) {
                      return read += piece, true;
                    })
                    .ok());
    EXPECT_TRUE(read == content_);
    std::filesystem::remove(path_);
    std::ofstream(path_) << "another";
  }
}

TEST_F(LocalFileTest, OneThatIsCutShortWhileItIsReadIsAnError) {
  const grpc::Status status =
      LocalFile(path_).ForEachPiece([&](const std::string&) {
        return std::filesystem::resize_file(path_, 10), true;
      });
  EXPECT_THAT(status.error_message(), testing::HasSubstr("changed while"));
  EXPECT_EQ(ExitCodeFor(GetErrorDetail(status).value()), kBadInput);
}

TEST_F(LocalFileTest, AFolderIsRefused) {
  EXPECT_THAT([&] { return LocalFile(scratch_.path()).size(); },
              testing::ThrowsMessage<Failure>(testing::HasSubstr("directory")));
}

}  // namespace
}  // namespace uiwire::cli
