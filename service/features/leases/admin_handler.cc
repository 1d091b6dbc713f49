#include "service/features/leases/admin_handler.h"

#include "service/base/text.h"
#include "service/storage/tables.h"

namespace uiwire::service {
namespace {

template <typename Request>
absl::Status CheckAdminRequest(const Request& request,
                               const Identity& identity) {
  if (!identity.admin) {
    return Error(v1::REASON_FORBIDDEN,
                 "this call needs the admin grant, which is not granted to ",
                 Quoted(identity.name));
  }
  if (request.serial().empty()) return InvalidField("serial", "is required");
  if (request.note().size() > 256)
    return InvalidField("note", "is over 256 bytes");
  return CheckKey(request.idempotency_key(), /*required=*/false);
}

}  // namespace

absl::StatusOr<AdminHandler::Decision<v1::EndLeaseResponse>>
AdminHandler::Decide(const v1::EndLeaseRequest& request,
                     const Identity& identity) {
  const absl::StatusOr<DevicePtr> device =
      registry_.Resolve(request.serial(), identity);
  if (ReasonOf(device.status()) == v1::REASON_AMBIGUOUS_DEVICE)
    return device.status();
  const std::string hardware_id =
      device.ok() ? (*device)->record->hardware_id.Get() : "";
  std::vector<v1::Lease> found = leases_.Leases();
  std::erase_if(found, [&](const v1::Lease& lease) {
    if (device.ok()) {
      const std::string& name = (*device)->qualified_name;
      return DeviceKey(lease) != DeviceKey(name, hardware_id) &&
             DeviceKey(lease) != name;
    }
    return !identity.MayUse(lease) ||
           (lease.serial() != request.serial() &&
            lease.qualified_name() != request.serial());
  });
  if (found.size() > 1) {
    return Error(v1::REASON_AMBIGUOUS_DEVICE,
                 "serial: ", found[0].qualified_name(), " and ",
                 found[1].qualified_name(), " both have it");
  }
  Decision<v1::EndLeaseResponse> decision;
  if (found.empty()) {
    RETURN_IF_ERROR(device.status());
    const std::optional<v1::Lease> foreign = leases_.Holder(**device);
    if (!foreign) return decision;
    return Error(v1::REASON_DEVICE_LEASED,
                 "its lease is kept by the node that it was moved from")
        .Retryable(false)
        .Remedy("End the lease of " + foreign->qualified_name() + ".");
  }
  const std::string id = std::exchange(*found[0].mutable_lease_id(), "");
  *decision.response.mutable_ended() = found[0];
  decision.changes = {DeleteLease(id)};
  decision.apply = [this, id] { leases_.Release(id); };
  return decision;
}

absl::StatusOr<AdminHandler::Decision<v1::SetOutOfServiceResponse>>
AdminHandler::Decide(const v1::SetOutOfServiceRequest& request,
                     const Identity& identity) {
  if (!request.has_out_of_service())
    return InvalidField("out_of_service", "is required");
  ASSIGN_OR_RETURN(const DevicePtr device,
                   registry_.Resolve(request.serial(), identity));
  const std::string& name = device->qualified_name;
  const std::string key = DeviceKey(name, device->record->hardware_id.Get());
  const auto note =
      request.out_of_service() ? std::optional(request.note()) : std::nullopt;
  // It may have been marked by its name, before it gave its id.
  Decision<v1::SetOutOfServiceResponse> decision = {
      .changes = {SaveOutOfService(name, std::nullopt),
                  SaveOutOfService(key, note)},
      .apply = [this, name, key, note, record = device->record] {
        if (!note) record->health.Forget();
        leases_.SetOutOfService(key, note);
        if (name != key) leases_.SetOutOfService(name, std::nullopt);
      }};
  decision.response.set_qualified_name(name);
  return decision;
}

template <typename Request, typename Response>
void AdminHandler::Carry(const Request& request, CallContextPtr caller,
                         Done<Response> done) {
  const IdentityPtr identity = caller->identity();
  if (absl::Status s = CheckAdminRequest(request, *identity); !s.ok())
    return done(s);
  const auto start = [this, request, identity,
                      done](const KeyTable::RunPtr& run) {
    const auto finish = [this, run,
                         done](const absl::StatusOr<Response>& outcome) {
      if (run) keys_.Finish(run, Serialized(outcome), /*keep_in_memory=*/false);
      done(outcome);
    };
    absl::StatusOr<Decision<Response>> decision = Decide(request, *identity);
    if (!decision.ok()) return finish(decision.status());
    if (run)
      decision->changes.push_back(
          keys_.Settle(run, decision->response.SerializeAsString()));
    journal_.Write(decision->changes, Journal::Safety::kSurvivesPowerLoss,
                   [decision, finish](const absl::Status& written) {
                     if (!written.ok()) return finish(written);
                     decision->apply();
                     finish(decision->response);
                   });
  };
  if (request.idempotency_key().empty()) return start(nullptr);
  keys_.Admit({.key = request.idempotency_key(),
               .hash = keys_.Hash(request),
               .caller = std::move(caller),
               .on_first = start,
               .on_replay = ParsingReplay(done)});
}

void AdminHandler::Run(const v1::EndLeaseRequest& request,
                       CallContextPtr caller, Done<v1::EndLeaseResponse> done) {
  Carry(request, std::move(caller), std::move(done));
}

void AdminHandler::Run(const v1::SetOutOfServiceRequest& request,
                       CallContextPtr caller,
                       Done<v1::SetOutOfServiceResponse> done) {
  Carry(request, std::move(caller), std::move(done));
}

}  // namespace uiwire::service
