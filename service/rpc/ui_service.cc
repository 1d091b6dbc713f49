#include "service/rpc/reactors.h"
#include "service/rpc/services.h"
#include "uiwire/v1/ui.grpc.pb.h"

namespace uiwire {
namespace {

class UiService final : public v1::UiService::CallbackService {
 public:
  explicit UiService(Engine& engine) : engine_(engine) {}

  UNARY_METHOD(Dump, engine_)
  UNARY_METHOD(Find, engine_)
  UNARY_METHOD(Batch, engine_)
  UNARY_METHOD(Act, engine_)
  UNARY_METHOD(Map, engine_)
  UNARY_METHOD(Screenshot, engine_)

  grpc::ServerWriteReactor<v1::WaitForResponse>* WaitFor(
      grpc::CallbackServerContext* context,
      const v1::WaitForRequest* request) override {
    return Serve(engine_, new WaitReactor(*context), *request);
  }

 private:
  Engine& engine_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeUiService(const Backend& backend) {
  return std::make_unique<UiService>(backend.engine);
}

}  // namespace uiwire
