#include "service/farm/farm_leases.h"

#include <future>
#include <latch>

#include "absl/strings/str_join.h"
#include "service/base/random.h"

namespace uiwire {
namespace {

size_t CountOf(const v1::AcquireLeaseRequest& request) {
  return request.has_count() ? request.count() : 1;
}

// Short, until all are in hand. It has a key of its own, since a node may
// require one.
v1::AcquireLeaseRequest PartOf(v1::AcquireLeaseRequest request, size_t count,
                               Duration wait) {
  *request.mutable_ttl() = ToProto(15s);
  request.set_count(count);
  *request.mutable_wait() = ToProto(std::max<Duration>(wait, 0s));
  request.set_idempotency_key(RandomHex(16));
  return request;
}

}  // namespace

void FarmLeases::Acquire(const v1::AcquireLeaseRequest& request, TaskPtr caller,
                         Done<v1::AcquireLeaseResponse> done) {
  canvass_.engine().devices().AcquireThrough(
      request, std::move(caller),
      [this, request](const TaskPtr& task,
                      const Done<v1::AcquireLeaseResponse>& finish) {
        std::unique_lock lock(mutex_);
        const bool admitted = !closed_ && open_.insert(task).second;
        lock.unlock();
        if (!admitted) return finish(ShuttingDown());
        Survey(std::make_shared<Wish>(
            Wish{request, task,
                 [this, task,
                  finish](absl::StatusOr<v1::AcquireLeaseResponse> outcome) {
                   finish(std::move(outcome));
                   const std::lock_guard ending(mutex_);
                   open_.erase(task);
                   all_ended_.notify_all();
                 }}));
      },
      std::move(done));
}

void FarmLeases::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  const absl::flat_hash_set<TaskPtr> open = open_;
  lock.unlock();
  for (const TaskPtr& task : open) task->Stop(ShuttingDown());
  lock.lock();
  all_ended_.wait(lock, [&] { return open_.empty(); });
}

// With the caller's key, which finds the outcome of a call through another
// node.
void FarmLeases::Survey(const WishPtr& wish) {
  if (const absl::Status stopped = wish->task->stopped(); !stopped.ok())
    return wish->done(stopped);
  v1::AcquireLeaseRequest question = wish->request;
  question.set_dry_run(true);
  canvass_.AskAll<v1::AcquireLeaseResponse>(
      question, wish->task->identity(), [this, wish](Offers offers) {
        takers_.Post(
            [this, wish, offers = std::move(offers)] { Decide(wish, offers); });
      });
}

void FarmLeases::Decide(const WishPtr& wish, const Offers& offers) {
  v1::AcquireLeaseResponse total;
  std::vector<std::string> with_matches;
  std::string rival;  // The first other node that is serving this key.
  for (const auto& [node, offer] : offers) {
    if (offer.ok()
            ? offer->replayed()
            : ReasonOf(offer.status()) == v1::REASON_IDEMPOTENCY_CONFLICT)
      return wish->done(offer);
    if (!offer.ok()) {
      total.add_unreachable_nodes(node);
      continue;
    }
    total.set_matching_count(total.matching_count() + offer->matching_count());
    total.set_free_count(total.free_count() + offer->free_count());
    if (offer->matching_count() > 0) with_matches.push_back(node);
    if (offer->key_in_use()) total.set_key_in_use(true);
    if (offer->key_in_use() && rival.empty() && node != NodeName())
      rival = node;
  }
  if (wish->request.dry_run()) return wish->done(total);
  if (!rival.empty()) return DeferTo(rival, wish);
  total.clear_key_in_use();

  const size_t wanted = CountOf(wish->request);
  const Duration wait_left =
      wish->task->arrived() + FromProto(wish->request.wait()) - Now();
  if (std::cmp_greater_equal(total.free_count(), wanted)) {
    absl::StatusOr<v1::AcquireLeaseResponse> taken = TakeParts(*wish, offers);
    if (!taken.ok()) return TryLater(wish, taken.status());
    *taken->mutable_unreachable_nodes() = total.unreachable_nodes();
    return wish->done(std::move(taken));
  }
  if (with_matches.size() == 1 &&
      std::cmp_greater_equal(total.matching_count(), wanted) &&
      total.unreachable_nodes().empty() && wait_left > 0s) {
    // Only one node can serve it, and that one keeps its callers in order.
    return canvass_.Ask(
        with_matches[0], PartOf(wish->request, wanted, wait_left), wish->task,
        Done<v1::AcquireLeaseResponse>([this, wish](const auto& part) {
          if (!part.ok()) return wish->done(part);
          takers_.Post([this, wish, part] {
            wish->done(Settle(*wish, *part, absl::OkStatus()));
          });
        }));
  }
  Error shortage(Shortage(wanted, total.matching_count(), total.free_count()));
  if (const std::string silent = absl::StrJoin(total.unreachable_nodes(), ", ");
      !silent.empty()) {
    if (std::cmp_less(total.matching_count(), wanted))
      shortage =
          Error(v1::REASON_NODE_UNAVAILABLE, absl::Status(shortage).message());
    shortage.Append("; no answer from " + silent)
        .Detail("unreachable_nodes", silent);
  }
  TryLater(wish, shortage);
}

// Of two nodes with one key, the later by name gives up, and the other waits to
// see whether it did so or had already taken its leases.
void FarmLeases::DeferTo(const std::string& node, const WishPtr& wish) {
  if (node > NodeName() && Now() < wish->task->arrived() + 5s) {
    timer_.At(Now() + 50ms, [this, wish] { Survey(wish); });
    return;
  }
  wish->done(Error(v1::REASON_OVERLOADED, "node ", node,
                   " is still serving a call with this key")
                 .Remedy("Call again with the same key."));
}

void FarmLeases::GiveBack(const std::string& lease_id,
                          const IdentityPtr& identity, int tries_left,
                          const std::function<void()>& tried) {
  v1::ReleaseLeaseRequest release;
  release.set_lease_id(lease_id);
  canvass_.Ask<v1::ReleaseLeaseResponse>(
      std::string(NodeOfId(lease_id)), release, Canvass::Briefly(identity),
      [=, this](const auto& released) {
        if (!released.ok() && tries_left > 0)
          timer_.At(Now() + 2s, [=, this] {
            GiveBack(lease_id, identity, tries_left - 1, [] {});
          });
        tried();
      });
}

void FarmLeases::TryLater(const WishPtr& wish, const absl::Status& shortage) {
  const Instant give_up_at =
      wish->task->arrived() + FromProto(wish->request.wait());
  if (Now() >= give_up_at) return wish->done(shortage);
  // Unevenly, so that two that keep colliding come apart.
  const Duration pause = 250ms + std::stoi(RandomHex(1), nullptr, 16) * 1ms;
  timer_.At(std::min(give_up_at, Now() + pause),
            [this, wish] { Survey(wish); });
}

template <typename Response, typename Request>
absl::StatusOr<Response> FarmLeases::AskAndWait(const std::string& node,
                                                const Request& request,
                                                const Wish& wish) {
  const auto answer =
      std::make_shared<std::promise<absl::StatusOr<Response>>>();
  auto future = answer->get_future();
  canvass_.Ask<Response>(node, request, Canvass::Briefly(wish.task->identity()),
                         [answer](absl::StatusOr<Response> outcome) {
                           answer->set_value(std::move(outcome));
                         });
  return future.get();
}

absl::StatusOr<v1::AcquireLeaseResponse> FarmLeases::TakeParts(
    const Wish& wish, const Offers& offers) {
  v1::AcquireLeaseResponse all;
  absl::Status problem;
  size_t missing = CountOf(wish.request);
  // A node that another caller has just emptied is passed over for the next.
  for (const auto& [node, offer] : offers) {
    const size_t count =
        offer.ok() ? std::min<size_t>(missing, offer->free_count()) : 0;
    if (count == 0) continue;
    const auto taken = AskAndWait<v1::AcquireLeaseResponse>(
        node, PartOf(wish.request, count, 0s), wish);
    problem.Update(taken.status());
    if (!taken.ok()) continue;
    all.mutable_leases()->MergeFrom(taken->leases());
    missing -= count;
  }
  return Settle(wish, std::move(all),
                missing == 0 ? absl::OkStatus() : problem);
}

absl::StatusOr<v1::AcquireLeaseResponse> FarmLeases::Settle(
    const Wish& wish, v1::AcquireLeaseResponse parts, absl::Status problem) {
  for (v1::Lease& lease : *parts.mutable_leases()) {
    if (!problem.ok()) break;
    v1::RenewLeaseRequest renewal;
    renewal.set_lease_id(lease.lease_id());
    *renewal.mutable_ttl() =
        wish.request.has_ttl() ? wish.request.ttl() : ToProto(kUsualLeaseTtl);
    const auto renewed = AskAndWait<v1::RenewLeaseResponse>(
        std::string(NodeOfId(lease.lease_id())), renewal, wish);
    problem = renewed.status();
    if (renewed.ok()) lease = renewed->lease();
  }
  problem.Update(wish.task->stopped());
  if (problem.ok()) return parts;
  const auto tried = std::make_shared<std::latch>(parts.leases_size());
  for (const v1::Lease& lease : parts.leases())
    GiveBack(lease.lease_id(), wish.task->identity(), /*tries_left=*/30,
             [tried] { tried->count_down(); });
  tried->wait();
  return problem;
}

}  // namespace uiwire
