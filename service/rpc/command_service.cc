#include "service/rpc/reactors.h"
#include "service/rpc/services.h"
#include "uiwire/v1/command.grpc.pb.h"

namespace uiwire::service {
namespace {

class CommandService final : public v1::CommandService::CallbackService {
 public:
  explicit CommandService(const Handlers& handlers) : handlers_(handlers) {}

  UNARY_METHOD(Exec, handlers_.engine)
  UNARY_METHOD(ListTemplates, handlers_.engine)
  UNARY_METHOD(RunTemplate, handlers_.engine)
  UNARY_METHOD(RunTest, handlers_.engine)

 private:
  const Handlers handlers_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeCommandService(const Handlers& handlers) {
  return std::make_unique<CommandService>(handlers);
}

}  // namespace uiwire::service
