#include "client/cli/held_leases.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <iostream>

namespace uiwire::cli {

using google::protobuf::util::TimeUtil;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

HeldLeases::HeldLeases(Session& session, const v1::AcquireLeaseRequest& request)
    : granted_(session.Call(&v1::DeviceService::Stub::AcquireLease, request)),
      releases_(true) {
  TalkThrough(session);
}

HeldLeases::HeldLeases(Session& session,
                       const std::vector<std::string>& lease_ids) {
  for (const std::string& id : lease_ids) {
    v1::RenewLeaseRequest request;
    request.set_lease_id(id);
    v1::Lease& lease = *granted_.add_leases();
    lease = session.Call(&v1::DeviceService::Stub::RenewLease, request).lease();
    lease.set_lease_id(id);
  }
  TalkThrough(session);
}

void HeldLeases::TalkThrough(const Session& session) {
  session_ = session;
  session_.patience = std::max(renewal_interval(), 2000ms);
}

std::chrono::milliseconds HeldLeases::renewal_interval() const {
  std::chrono::milliseconds interval = 10s;
  for (const v1::Lease& lease : all())
    interval = std::min(
        interval, TimeUtil::DurationToMilliseconds(lease.ttl()) * 1ms / 4);
  return std::max(interval, 250ms);
}

bool HeldLeases::Renew() {
  bool all_held = true;
  for (const v1::Lease& lease : all()) {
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
  for (const v1::Lease& lease : all()) {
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
