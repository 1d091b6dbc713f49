#include "service/engine/describe.h"

#include "absl/strings/str_join.h"
#include "service/features/commands/command_plans.h"
#include "service/query/condition.h"

namespace uiwire::service {
namespace {

// The field of the oneof `kind` that is set.
template <typename Message>
const google::protobuf::FieldDescriptor& KindOf(const Message& message) {
  return *Message::descriptor()->FindFieldByNumber(message.kind_case());
}

template <typename Request>
v1::TaskInfo NewTask(const Request& request, v1::TaskKind kind,
                     const std::string& description) {
  v1::TaskInfo task;
  task.set_kind(kind);
  task.set_state(kind == v1::TASK_KIND_WAIT ? v1::TASK_STATE_RUNNING
                                            : v1::TASK_STATE_QUEUED);
  *task.mutable_labels() = request.labels();
  task.set_description(OneLine(description));
  return task;
}

}  // namespace

std::string DescribeAction(const v1::UiAction& action) {
  const google::protobuf::Message& details =
      action.GetReflection()->GetMessage(action, &KindOf(action));
  const auto* target = details.GetDescriptor()->FindFieldByName("target");
  std::string words(KindOf(action).name());
  if (target != nullptr && details.GetReflection()->HasField(details, target)) {
    const auto& selector = static_cast<const v1::Selector&>(
        details.GetReflection()->GetMessage(details, target));
    absl::StrAppend(&words, " ",
                    Selector::Compile(selector, "")->description());
  }
  for (const std::string& object :
       {action.press().key(), action.open_app().package(),
        action.stop_app().package()}) {
    if (!object.empty()) absl::StrAppend(&words, " ", object);
  }
  return words;
}

v1::TaskInfo DescribeTask(const v1::WaitForRequest& request) {
  std::vector<std::string> wanted;
  for (const v1::Expectation& expectation : request.until()) {
    wanted.push_back(Expectation::Compile(expectation, "")->Describe());
  }
  return NewTask(request, v1::TASK_KIND_WAIT,
                 "wait for " + absl::StrJoin(wanted, ", or "));
}

v1::TaskInfo DescribeTask(const v1::ActRequest& request) {
  return NewTask(request, v1::TASK_KIND_ACT, DescribeAction(request.action()));
}

v1::TaskInfo DescribeTask(const v1::BatchRequest& request) {
  std::vector<std::string> steps;
  for (const v1::Step& step : request.steps()) {
    steps.emplace_back(step.has_act() ? KindOf(step.act().action()).name()
                                      : KindOf(step).name());
  }
  v1::TaskInfo task =
      NewTask(request, v1::TASK_KIND_BATCH, absl::StrJoin(steps, ", "));
  task.set_step_count(request.steps_size());
  return task;
}

v1::TaskInfo DescribeTask(const v1::WriteFileRequest& request) {
  return NewTask(request, v1::TASK_KIND_FILE, "write " + request.path());
}

v1::TaskInfo DescribeTask(const v1::UploadFileRequest& request) {
  return NewTask(request, v1::TASK_KIND_FILE, "write " + request.path());
}

v1::TaskInfo DescribeTask(const v1::EditFileRequest& request) {
  return NewTask(request, v1::TASK_KIND_FILE, "edit " + request.path());
}

v1::TaskInfo DescribeTask(const v1::PatchFileRequest& request) {
  return NewTask(request, v1::TASK_KIND_FILE, "patch " + request.path());
}

v1::TaskInfo DescribeTask(const v1::ExecRequest& request) {
  return NewTask(request, v1::TASK_KIND_COMMAND, request.command());
}

v1::TaskInfo DescribeTask(const v1::RunTemplateRequest& request) {
  return NewTask(request, v1::TASK_KIND_COMMAND,
                 "template " + request.template_id());
}

v1::TaskInfo DescribeTask(const v1::RunTestRequest& request) {
  return NewTask(request, v1::TASK_KIND_COMMAND,
                 "template " + TemplateOf(request));
}

}  // namespace uiwire::service
