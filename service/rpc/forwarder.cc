#include "service/rpc/forwarder.h"

#include "absl/strings/str_join.h"
#include "service/base/node.h"
#include "service/base/text.h"
#include "service/rpc/methods.h"

namespace uiwire {

absl::StatusOr<farm::PeerPtr> Forwarder::OwnerOf(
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
  if (farm::PeerPtr peer = membership_.directory()->Find(node)) return peer;
  return Error(v1::REASON_NODE_UNAVAILABLE, "the id is from node ",
               Quoted(node), ", which is not in the farm now")
      .Detail("node", OneLine(node));
}

absl::StatusOr<farm::PeerPtr> Forwarder::OwnerOfDevice(
    const std::string& serial, const Identity& identity) const {
  const std::shared_ptr<const farm::Directory> directory =
      membership_.directory();
  const std::vector<farm::Directory::Route> routes =
      directory->RoutesTo(serial, identity);
  std::vector<std::string> names = registry_.QualifiedNames(serial, identity);
  if (routes.empty() && names.empty() && !directory->peers().empty() &&
      !serial.empty() && identity.MayUse(serial, serial) &&
      registry_.Usable().ok()) {
    return Error(v1::REASON_DEVICE_NOT_FOUND,
                 "no node of the farm has a device ", Quoted(serial));
  }
  if (routes.empty()) return nullptr;
  const size_t count = names.size() + routes.size();
  if (count == 1) return routes[0].peer;
  constexpr size_t kNamed = 12;
  for (size_t i = 0; i < std::min(routes.size(), kNamed); ++i)
    names.push_back(routes[i].device->qualified_name());
  names.resize(std::min(names.size(), kNamed));
  return Error(
      v1::REASON_AMBIGUOUS_DEVICE, "serial: ", count,
      serial.empty() ? " devices are in the farm: " : " devices have it: ",
      absl::StrJoin(names, ", "), count > names.size() ? ", …" : "");
}

void Forwarder::Start(const farm::PeerPtr& peer,
                      const google::protobuf::Message& request,
                      const TaskPtr& task, farm::Hop hop,
                      const std::function<void(const absl::Status&)>& on_stop) {
  const google::protobuf::MethodDescriptor& method =
      MethodOf(*request.GetDescriptor());
  // What takes a key is what must not happen twice.
  hop.may_act =
      request.GetDescriptor()->FindFieldByName("idempotency_key") != nullptr &&
      RiskOf(method, request) > v1::RISK_READ;
  std::unique_lock lock(mutex_);
  const absl::Status refusal = closed_       ? ShuttingDown()
                               : hop.may_act ? task->BeginInput()
                                             : task->stopped();
  if (refusal.ok()) open_.insert(task);
  lock.unlock();
  if (!refusal.ok()) return hop.on_end(refusal);

  hop.peer = peer;
  hop.method =
      absl::StrCat("/", method.service()->full_name(), "/", method.name());
  hop.header = membership_.Vouch(*task->identity());
  hop.deadline = task->deadline();
  hop.request = request.SerializeAsString();
  hop.on_end = [this, task,
                on_end = std::move(hop.on_end)](const absl::Status& status) {
    const absl::Status stopped = task->stopped();
    if (ReasonOf(status) != v1::REASON_NODE_UNAVAILABLE || stopped.ok()) {
      on_end(status);
    } else {
      on_end(task->input_sent() ? Error(stopped).AfterInput() : stopped);
    }
    const std::lock_guard ending(mutex_);
    open_.erase(task);
    if (open_.empty()) all_ended_.notify_all();
  };
  task->OnStop(
      [on_stop, cancel = farm::Relay(std::move(hop))](const absl::Status& why) {
        if (on_stop) on_stop(why);
        cancel();
      });
}

std::vector<TaskPtr> Forwarder::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  return {open_.begin(), open_.end()};
}

void Forwarder::BeginDrain() {
  for (const TaskPtr& task : Close()) task->StopBetweenActions(ShuttingDown());
}

void Forwarder::Drain(Instant deadline) {
  std::unique_lock lock(mutex_);
  all_ended_.wait_until(lock, deadline, [&] { return open_.empty(); });
  lock.unlock();
  for (const TaskPtr& task : Close()) task->Stop(ShuttingDown());
  lock.lock();
  all_ended_.wait(lock, [&] { return open_.empty(); });
}

}  // namespace uiwire
