#include "service/rpc/reactors.h"
#include "service/rpc/services.h"
#include "uiwire/v1/ui.grpc.pb.h"

namespace uiwire::service {
namespace {

class UiService final : public v1::UiService::CallbackService {
 public:
  explicit UiService(const Handlers& handlers) : handlers_(handlers) {}

  UNARY_METHOD(Dump, handlers_.engine)
  UNARY_METHOD(Find, handlers_.engine)
  UNARY_METHOD(Batch, handlers_.engine)
  UNARY_METHOD(Act, handlers_.engine)
  UNARY_METHOD(Map, handlers_.engine)
  UNARY_METHOD(Screenshot, handlers_.engine)

  grpc::ServerWriteReactor<v1::WaitForResponse>* WaitFor(
      grpc::CallbackServerContext* context,
      const v1::WaitForRequest* request) override {
    return Serve(handlers_.router, handlers_.engine,
                 new WaitReactor(handlers_.admission, *context), *request);
  }

 private:
  const Handlers handlers_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeUiService(const Handlers& handlers) {
  return std::make_unique<UiService>(handlers);
}

}  // namespace uiwire::service
