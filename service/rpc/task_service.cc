#include "service/rpc/reactors.h"
#include "service/rpc/services.h"
#include "uiwire/v1/task.grpc.pb.h"

namespace uiwire::service {
namespace {

class TaskService final : public v1::TaskService::CallbackService {
 public:
  explicit TaskService(const Handlers& handlers) : handlers_(handlers) {}

  UNARY_METHOD(GetTask, handlers_.engine.tasks())
  UNARY_METHOD(WaitTask, handlers_.engine.tasks())
  UNARY_METHOD(CancelTask, handlers_.engine.tasks())
  UNARY_METHOD(ListTasks, handlers_.engine.tasks())
  FEED_METHOD(WatchTasks, handlers_.engine.tasks())

 private:
  const Handlers handlers_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeTaskService(const Handlers& handlers) {
  return std::make_unique<TaskService>(handlers);
}

}  // namespace uiwire::service
