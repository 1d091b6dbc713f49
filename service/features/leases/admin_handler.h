#pragma once

#include <functional>
#include <vector>

#include "service/devices/leases.h"
#include "service/storage/key_table.h"

namespace uiwire::service {

// Answers an operator's calls: ending someone's lease, and taking a device out
// of service. Ownership: borrows its arguments. Threads: any.
class AdminHandler {
 public:
  AdminHandler(Registry& registry, LeaseTable& leases, Journal& journal,
               KeyTable& keys)
      : registry_(registry), leases_(leases), journal_(journal), keys_(keys) {}

  void Run(const v1::EndLeaseRequest& request, CallContextPtr caller,
           Done<v1::EndLeaseResponse> done);
  void Run(const v1::SetOutOfServiceRequest& request, CallContextPtr caller,
           Done<v1::SetOutOfServiceResponse> done);

 private:
  // A change that is made only once it is on disk.
  template <typename Response>
  struct Decision {
    Response response;
    std::vector<Journal::Change> changes;
    std::function<void()> apply = [] {};
  };

  absl::StatusOr<Decision<v1::EndLeaseResponse>> Decide(
      const v1::EndLeaseRequest& request, const Identity& identity);
  absl::StatusOr<Decision<v1::SetOutOfServiceResponse>> Decide(
      const v1::SetOutOfServiceRequest& request, const Identity& identity);
  template <typename Request, typename Response>
  void Carry(const Request& request, CallContextPtr caller,
             Done<Response> done);

  Registry& registry_;
  LeaseTable& leases_;
  Journal& journal_;
  KeyTable& keys_;
};

}  // namespace uiwire::service
