#include "service/rpc/reactors.h"
#include "service/rpc/services.h"
#include "uiwire/v1/ui.grpc.pb.h"

namespace uiwire {
namespace {

class UiService final : public v1::UiService::CallbackService {
 public:
  explicit UiService(Engine& engine) : engine_(engine) {}

#define UNARY_METHOD(Name)                                                \
  grpc::ServerUnaryReactor* Name(grpc::CallbackServerContext* context,    \
                                 const v1::Name##Request* request,        \
                                 v1::Name##Response* response) override { \
    return Serve(new UnaryReactor(*context, *response), *request);        \
  }
  UNARY_METHOD(Dump)
  UNARY_METHOD(Find)
  UNARY_METHOD(Batch)
  UNARY_METHOD(Act)
  UNARY_METHOD(Map)
  UNARY_METHOD(Screenshot)
#undef UNARY_METHOD

  grpc::ServerWriteReactor<v1::WaitForResponse>* WaitFor(
      grpc::CallbackServerContext* context,
      const v1::WaitForRequest* request) override {
    return Serve(new WaitReactor(*context), *request);
  }

 private:
  template <typename Reactor, typename Request>
  Reactor* Serve(Reactor* reactor, const Request& request) {
    engine_.Run(request, reactor->task(), reactor->done());
    return reactor;
  }

  Engine& engine_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeUiService(const Backend& backend) {
  return std::make_unique<UiService>(backend.engine);
}

}  // namespace uiwire
