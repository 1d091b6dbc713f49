#include "service/rpc/reactors.h"
#include "service/rpc/services.h"
#include "uiwire/v1/task.grpc.pb.h"

namespace uiwire {
namespace {

class TaskService final : public v1::TaskService::CallbackService {
 public:
  explicit TaskService(Engine& engine) : engine_(engine) {}

  UNARY_METHOD(GetTask, engine_.tasks())
  UNARY_METHOD(WaitTask, engine_.tasks())
  UNARY_METHOD(CancelTask, engine_.tasks())
  UNARY_METHOD(ListTasks, engine_.tasks())

  grpc::ServerWriteReactor<v1::WatchTasksResponse>* WatchTasks(
      grpc::CallbackServerContext* context,
      const v1::WatchTasksRequest* request) override {
    return new FeedReactor<v1::WatchTasksResponse>(
        *context, engine_.tasks(), *request,
        engine_.options().max_watch_backlog, writes_);
  }

 private:
  Engine& engine_;
  ThreadPool writes_{{.name = "task-watch"}};
};

}  // namespace

std::unique_ptr<grpc::Service> MakeTaskService(const Backend& backend) {
  return std::make_unique<TaskService>(backend.engine);
}

}  // namespace uiwire
