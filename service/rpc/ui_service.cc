#include "service/rpc/reactors.h"
#include "service/rpc/services.h"
#include "uiwire/v1/ui.grpc.pb.h"

namespace uiwire {
namespace {

class UiService final : public v1::UiService::CallbackService {
 public:
  explicit UiService(const Front& front) : front_(front) {}

  UNARY_METHOD(Dump, front_.engine)
  UNARY_METHOD(Find, front_.engine)
  UNARY_METHOD(Batch, front_.engine)
  UNARY_METHOD(Act, front_.engine)
  UNARY_METHOD(Map, front_.engine)
  UNARY_METHOD(Screenshot, front_.engine)

  grpc::ServerWriteReactor<v1::WaitForResponse>* WaitFor(
      grpc::CallbackServerContext* context,
      const v1::WaitForRequest* request) override {
    return Serve(front_.router, front_.engine,
                 new WaitReactor(front_.reception, *context), *request);
  }

 private:
  const Front front_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeUiService(const Front& front) {
  return std::make_unique<UiService>(front);
}

}  // namespace uiwire
