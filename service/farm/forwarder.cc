#include "service/farm/forwarder.h"

#include "service/engine/methods.h"

namespace uiwire::service {

void Forwarder::Start(const google::protobuf::Message& request,
                      const CallContextPtr& context, RelayedCall relayed) {
  if (absl::Status open = open_.Add(context); !open.ok())
    return relayed.on_end(open);
  const auto on_stop = std::make_shared<StopHandle>();
  relayed.on_end = [this, context, on_stop, on_end = std::move(relayed.on_end)](
                       const absl::Status& end) {
    const absl::Status stopped = context->stopped();
    if (ReasonOf(end) != v1::REASON_NODE_UNAVAILABLE || stopped.ok()) {
      on_end(end);
    } else {
      on_end(context->input_sent() ? Error(stopped).AfterInput() : stopped);
    }
    open_.Remove(context);
  };
  const absl::Status refusal =
      relayed.may_act ? context->BeginInput() : context->stopped();
  if (!refusal.ok()) return relayed.on_end(refusal);

  const auto& method = MethodOf(*request.GetDescriptor());
  relayed.method =
      absl::StrCat("/", method.service()->full_name(), "/", method.name());
  relayed.header = membership_.ForwardingHeader(*context, *relayed.peer);
  relayed.deadline = std::min(relayed.deadline, context->deadline());
  relayed.request = request.SerializeAsString();
  *on_stop = context->OnStop(
      [cancel = Relay(std::move(relayed))](const auto&) { cancel(); });
}

}  // namespace uiwire::service
