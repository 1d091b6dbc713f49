#include "service/rpc/reactors.h"
#include "service/rpc/services.h"
#include "uiwire/v1/command.grpc.pb.h"

namespace uiwire {
namespace {

class CommandService final : public v1::CommandService::CallbackService {
 public:
  explicit CommandService(const Front& front) : front_(front) {}

  UNARY_METHOD(Exec, front_.engine)
  UNARY_METHOD(ListTemplates, front_.engine)
  UNARY_METHOD(RunTemplate, front_.engine)
  UNARY_METHOD(RunTest, front_.engine)

 private:
  const Front front_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeCommandService(const Front& front) {
  return std::make_unique<CommandService>(front);
}

}  // namespace uiwire
