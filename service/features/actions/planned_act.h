#pragma once

#include <optional>
#include <string>

#include "service/calls/call.h"
#include "service/features/actions/action_kinds.h"

namespace uiwire::service {

// A checked and compiled v1::ActRequest.
class PlannedAct {
 public:
  static absl::StatusOr<PlannedAct> Compile(const v1::ActRequest& request,
                                            const std::string& path);

  // These two block, and are for the device's runner.
  // UNSUPPORTED if the device's driver cannot do this action.
  absl::Status CheckSupported(const Call& call,
                              const ActionTimeouts& timeouts) const;
  absl::StatusOr<v1::ActResponse> Run(const Call& call) const;

  // Both of the above, once it is this call's turn.
  Plan<v1::ActResponse> InTurn() const;

 private:
  absl::StatusOr<v1::ActResponse> Attempt(const Call& call) const;

  Action action_;
  std::vector<Selector> targets_;
  std::string description_;
  std::string text_;  // What it types.
  TaskStore::Expectations awaited_;
  bool requires_unlocked_ = false;
  ActionTimeouts timeouts_;
};

// The field that is set in the oneof `kind` of an action or a step.
template <typename Message>
const google::protobuf::FieldDescriptor& KindOf(const Message& message) {
  return *Message::descriptor()->FindFieldByNumber(message.kind_case());
}

v1::TaskInfo DescribeTask(const v1::ActRequest& request);
absl::StatusOr<Plan<v1::ActResponse>> PlanAct(const v1::ActRequest& request,
                                              const std::string& path);

}  // namespace uiwire::service
