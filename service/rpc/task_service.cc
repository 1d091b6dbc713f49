#include "service/rpc/reactors.h"
#include "service/rpc/services.h"
#include "uiwire/v1/task.grpc.pb.h"

namespace uiwire {
namespace {

class TaskService final : public v1::TaskService::CallbackService {
 public:
  explicit TaskService(const Front& front) : front_(front) {}

  UNARY_METHOD(GetTask, front_.engine.tasks())
  UNARY_METHOD(WaitTask, front_.engine.tasks())
  UNARY_METHOD(CancelTask, front_.engine.tasks())
  UNARY_METHOD(ListTasks, front_.engine.tasks())
  FEED_METHOD(WatchTasks, front_.engine.tasks())

 private:
  const Front front_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeTaskService(const Front& front) {
  return std::make_unique<TaskService>(front);
}

}  // namespace uiwire
