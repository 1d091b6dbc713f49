#pragma once

#include <mutex>

#include "service/base/thread_pool.h"
#include "service/base/timer.h"
#include "service/farm/fan_out.h"

namespace uiwire {

// AcquireLease across the farm. It counts what each node has free, takes the
// parts on short leases, and lengthens them only once it has all, so whatever a
// failure strands soon lapses. Ownership: borrows the canvass. Threads: any.
class FarmLeases {
 public:
  explicit FarmLeases(const Canvass& canvass) : canvass_(canvass) {}

  void Acquire(const v1::AcquireLeaseRequest& request, TaskPtr caller,
               Done<v1::AcquireLeaseResponse> done);

  // Ends those that are waiting, and refuses new ones.
  void Close();

 private:
  struct Wish {
    v1::AcquireLeaseRequest request;
    TaskPtr task;
    Done<v1::AcquireLeaseResponse> done;
  };
  using WishPtr = std::shared_ptr<const Wish>;
  using Offers = Canvass::Answers<v1::AcquireLeaseResponse>;

  void Survey(const WishPtr& wish);
  void Decide(const WishPtr& wish, const Offers& offers);
  void TryLater(const WishPtr& wish, const absl::Status& shortage);
  void DeferTo(const std::string& node, const WishPtr& wish);
  // Tries again for a while if its node does not answer. `tried` runs once.
  void GiveBack(const std::string& lease_id, const IdentityPtr& identity,
                int tries_left, const std::function<void()>& tried);

  // These block.
  absl::StatusOr<v1::AcquireLeaseResponse> TakeParts(const Wish& wish,
                                                     const Offers& offers);
  // Lengthens them all or, after any problem, gives them all back.
  absl::StatusOr<v1::AcquireLeaseResponse> Settle(
      const Wish& wish, v1::AcquireLeaseResponse parts, absl::Status problem);
  template <typename Response, typename Request>
  absl::StatusOr<Response> AskAndWait(const std::string& node,
                                      const Request& request, const Wish& wish);

  const Canvass& canvass_;
  std::mutex mutex_;
  std::condition_variable all_ended_;
  absl::flat_hash_set<TaskPtr> open_;
  bool closed_ = false;
  ThreadPool takers_{{.name = "farm-lease", .threads = 8}};
  Timer timer_;
};

}  // namespace uiwire
