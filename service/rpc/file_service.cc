#include "service/rpc/reactors.h"
#include "service/rpc/services.h"
#include "uiwire/v1/file.grpc.pb.h"

namespace uiwire::service {
namespace {

class FileService final : public v1::FileService::CallbackService {
 public:
  explicit FileService(const Handlers& handlers) : handlers_(handlers) {}

  UNARY_METHOD(ListFiles, handlers_.engine)
  UNARY_METHOD(ReadFile, handlers_.engine)
  UNARY_METHOD(SearchFiles, handlers_.engine)
  UNARY_METHOD(WriteFile, handlers_.engine)
  UNARY_METHOD(EditFile, handlers_.engine)
  UNARY_METHOD(PatchFile, handlers_.engine)
  FEED_METHOD(DownloadFile, handlers_.engine)

  grpc::ServerReadReactor<v1::UploadFileRequest>* UploadFile(
      grpc::CallbackServerContext* context,
      v1::UploadFileResponse* response) override {
    return new UploadReactor<v1::UploadFileRequest, v1::UploadFileResponse>(
        handlers_.admission, *context, *response, [this](const auto&... call) {
          handlers_.router.Upload(handlers_.engine, call...);
        });
  }

 private:
  const Handlers handlers_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeFileService(const Handlers& handlers) {
  return std::make_unique<FileService>(handlers);
}

}  // namespace uiwire::service
