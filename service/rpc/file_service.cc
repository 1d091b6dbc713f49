#include "service/rpc/reactors.h"
#include "service/rpc/services.h"
#include "uiwire/v1/file.grpc.pb.h"

namespace uiwire {
namespace {

class FileService final : public v1::FileService::CallbackService {
 public:
  explicit FileService(const Front& front) : front_(front) {}

  UNARY_METHOD(ListFiles, front_.engine)
  UNARY_METHOD(ReadFile, front_.engine)
  UNARY_METHOD(SearchFiles, front_.engine)
  UNARY_METHOD(WriteFile, front_.engine)
  UNARY_METHOD(EditFile, front_.engine)
  UNARY_METHOD(PatchFile, front_.engine)
  FEED_METHOD(DownloadFile, front_.engine)

  grpc::ServerReadReactor<v1::UploadFileRequest>* UploadFile(
      grpc::CallbackServerContext* context,
      v1::UploadFileResponse* response) override {
    return new UploadReactor<v1::UploadFileRequest, v1::UploadFileResponse>(
        front_.reception, *context, *response, [this](const auto&... call) {
          front_.router.Upload(front_.engine, call...);
        });
  }

 private:
  const Front front_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeFileService(const Front& front) {
  return std::make_unique<FileService>(front);
}

}  // namespace uiwire
