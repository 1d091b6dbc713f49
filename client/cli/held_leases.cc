#include "client/cli/held_leases.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <iostream>

namespace uiwire::cli {

using google::protobuf::util::TimeUtil;

HeldLeases::HeldLeases(Session& session, const v1::AcquireLeaseRequest& request)
    : releases_(true) {
  const v1::AcquireLeaseResponse reply =
      session.Call(&v1::DeviceService::Stub::AcquireLease, request);
  leases_.assign(reply.leases().begin(), reply.leases().end());
  if (request.has_ttl())
    interval_ = std::min(interval_, std::chrono::milliseconds(static_cast<int>(
                                        1000 * ToSeconds(request.ttl()) / 4)));
  session_ = session;
  session_.patience =
      std::max<std::chrono::milliseconds>(interval_, std::chrono::seconds(2));
}

HeldLeases::HeldLeases(Session& session,
                       const std::vector<std::string>& lease_ids) {
  for (const std::string& id : lease_ids) {
    v1::RenewLeaseRequest request;
    request.set_lease_id(id);
    leases_.push_back(
        session.Call(&v1::DeviceService::Stub::RenewLease, request).lease());
    leases_.back().set_lease_id(id);
    // Its holder chose the ttl, which shows only in the new expiry.
    const std::chrono::milliseconds left(TimeUtil::DurationToMilliseconds(
        leases_.back().expires_at() - TimeUtil::GetCurrentTime()));
    interval_ = std::clamp(left / 4, std::chrono::milliseconds(250), interval_);
  }
  session_ = session;
  session_.patience =
      std::max<std::chrono::milliseconds>(interval_, std::chrono::seconds(2));
}

bool HeldLeases::Renew() {
  bool all_held = true;
  for (const v1::Lease& lease : leases_) {
    v1::RenewLeaseRequest request;
    request.set_lease_id(lease.lease_id());
    v1::RenewLeaseResponse renewed;
    const grpc::Status status =
        session_.Try(&v1::DeviceService::Stub::RenewLease, request, renewed);
    const std::optional<v1::ErrorDetail> refusal = GetErrorDetail(status);
    if (!status.ok() && !refusal) break;  // The others would wait as long.
    if (refusal && refusal->reason() == v1::REASON_LEASE_EXPIRED)
      all_held = false;
  }
  return all_held;
}

HeldLeases::~HeldLeases() {
  if (!releases_) return;
  for (const v1::Lease& lease : leases_) {
    v1::ReleaseLeaseRequest request;
    request.set_lease_id(lease.lease_id());
    v1::ReleaseLeaseResponse released;
    if (session_.Try(&v1::DeviceService::Stub::ReleaseLease, request, released)
            .ok())
      continue;
    std::cerr << "could not release " << Printable(lease.serial())
              << "; its lease will lapse\n";
    session_.patience = std::chrono::seconds(1);
  }
}

}  // namespace uiwire::cli
