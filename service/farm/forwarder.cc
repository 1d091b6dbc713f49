#include "service/farm/forwarder.h"

#include "absl/strings/str_join.h"
#include "service/base/node.h"
#include "service/base/text.h"
#include "service/engine/methods.h"

namespace uiwire::service {

absl::StatusOr<PeerPtr> Forwarder::OwnerOf(
    const google::protobuf::Message& request, const Identity& identity) const {
  const google::protobuf::Descriptor& type = *request.GetDescriptor();
  if (const auto* saved = type.FindFieldByName("saved_dump");
      saved != nullptr && request.GetReflection()->HasField(request, saved))
    return nullptr;
  const std::string id =
      StringField(request, "task_id") + StringField(request, "lease_id");
  if (id.empty() && type.FindFieldByName("serial") != nullptr)
    return OwnerOfDevice(StringField(request, "serial"), identity);
  const absl::string_view node = NodeOfId(id);
  if (node.empty() || node == NodeName()) return nullptr;
  if (PeerPtr peer = membership_.directory()->Find(node)) return peer;
  return Error(v1::REASON_NODE_UNAVAILABLE, "the id is from node ",
               Quoted(node), ", which is not in the farm now")
      .Detail("node", OneLine(node));
}

absl::StatusOr<PeerPtr> Forwarder::OwnerOfDevice(
    const std::string& serial, const Identity& identity) const {
  const std::shared_ptr<const Directory> directory = membership_.directory();
  struct Candidate {
    PeerPtr peer;
    std::string name;
  };
  std::vector<Candidate> present, gone;
  for (const Registry::Named& own : registry_.Names(serial)) {
    if (identity.MayUse(own.serial, own.qualified_name))
      (own.gone ? gone : present).push_back({nullptr, own.qualified_name});
  }
  for (const auto& [peer, device] : directory->RoutesTo(serial, identity))
    (device->gone() ? gone : present)
        .push_back({peer, device->qualified_name()});

  if (present.size() > 1) {
    constexpr size_t kNamed = 12;
    std::vector<std::string> names;
    for (size_t i = 0; i < std::min(present.size(), kNamed); ++i)
      names.push_back(present[i].name);
    return Error(
        v1::REASON_AMBIGUOUS_DEVICE, "serial: ", present.size(),
        serial.empty() ? " devices are in the farm: " : " devices have it: ",
        absl::StrJoin(names, ", "), present.size() > kNamed ? ", …" : "");
  }
  // With a server down here, "the only device" could be the wrong one.
  if (serial.empty() && !registry_.Complete().ok()) return nullptr;
  if (!present.empty()) return present[0].peer;
  // Its last node replays a key, or says that it is gone. So can this one.
  return gone.size() == 1 ? gone[0].peer : nullptr;
}

void Forwarder::Start(const PeerPtr& peer,
                      const google::protobuf::Message& request,
                      const CallContextPtr& context, RelayedCall relayed,
                      const std::function<void(const absl::Status&)>& on_stop) {
  const google::protobuf::MethodDescriptor& method =
      MethodOf(*request.GetDescriptor());
  // Only tasks, which have labels, change a phone.
  relayed.may_act =
      request.GetDescriptor()->FindFieldByName("labels") != nullptr &&
      RiskOf(method, request) > v1::RISK_READ;
  std::unique_lock lock(mutex_);
  const absl::Status refusal = closed_           ? ShuttingDown()
                               : relayed.may_act ? context->BeginInput()
                                                 : context->stopped();
  if (refusal.ok()) open_.insert(context);
  lock.unlock();
  if (!refusal.ok()) return relayed.on_end(refusal);

  relayed.peer = peer;
  relayed.method =
      absl::StrCat("/", method.service()->full_name(), "/", method.name());
  relayed.header =
      membership_.ForwardingHeader(*context->identity(), peer->name);
  relayed.deadline = context->deadline();
  relayed.request = request.SerializeAsString();
  relayed.on_end = [this, context, on_end = std::move(relayed.on_end)](
                       const absl::Status& status) {
    const absl::Status stopped = context->stopped();
    if (ReasonOf(status) != v1::REASON_NODE_UNAVAILABLE || stopped.ok()) {
      on_end(status);
    } else {
      on_end(context->input_sent() ? Error(stopped).AfterInput() : stopped);
    }
    const std::lock_guard ending(mutex_);
    open_.erase(context);
    if (open_.empty()) all_ended_.notify_all();
  };
  context->OnStop(
      [on_stop, cancel = Relay(std::move(relayed))](const absl::Status& why) {
        if (on_stop) on_stop(why);
        cancel();
      });
}

std::vector<CallContextPtr> Forwarder::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  return {open_.begin(), open_.end()};
}

bool Forwarder::draining() {
  const std::lock_guard lock(mutex_);
  return closed_;
}

void Forwarder::BeginDrain() {
  for (const CallContextPtr& context : Close())
    context->StopBetweenActions(ShuttingDown());
}

void Forwarder::Drain(Instant deadline) {
  std::unique_lock lock(mutex_);
  all_ended_.wait_until(lock, deadline, [&] { return open_.empty(); });
  lock.unlock();
  for (const CallContextPtr& context : Close()) context->Stop(ShuttingDown());
  lock.lock();
  all_ended_.wait(lock, [&] { return open_.empty(); });
}

}  // namespace uiwire::service
