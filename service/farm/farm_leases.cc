#include "service/farm/farm_leases.h"

#include <latch>

#include "absl/strings/str_join.h"
#include "service/base/random.h"

namespace uiwire::service {
namespace {

size_t CountOf(const v1::AcquireLeaseRequest& request) {
  return request.has_count() ? request.count() : 1;
}

Duration TtlOf(const v1::AcquireLeaseRequest& request) {
  return request.has_ttl() ? FromProto(request.ttl()) : kUsualLeaseTtl;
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

void FarmLeases::Acquire(const v1::AcquireLeaseRequest& request,
                         CallContextPtr caller,
                         Done<v1::AcquireLeaseResponse> done) {
  fan_out_.engine().leases().AcquireThrough(
      request, std::move(caller),
      [this, request](const CallContextPtr& context,
                      const Done<v1::AcquireLeaseResponse>& finish) {
        if (absl::Status open = open_.Add(context); !open.ok())
          return finish(open);
        CountFree(std::make_shared<Acquisition>(Acquisition{
            request, context,
            [this, context,
             finish](absl::StatusOr<v1::AcquireLeaseResponse> outcome) {
              finish(std::move(outcome));
              open_.Remove(context);
            }}));
      },
      std::move(done));
}

// With the caller's key, which finds the outcome of a call through another
// node.
void FarmLeases::CountFree(const AcquisitionPtr& acquisition) {
  if (const absl::Status stopped = acquisition->context->stopped();
      !stopped.ok())
    return acquisition->done(stopped);
  v1::AcquireLeaseRequest question = acquisition->request;
  question.set_dry_run(true);
  fan_out_.CallAll<v1::AcquireLeaseResponse>(
      question, acquisition->context->identity(),
      [this, acquisition](Counts counts) {
        pool_.Post([this, acquisition, counts = std::move(counts)] {
          Decide(acquisition, counts);
        });
      });
}

void FarmLeases::Decide(const AcquisitionPtr& acquisition,
                        const Counts& counts) {
  v1::AcquireLeaseResponse total;
  std::vector<std::string> with_matches;
  std::string rival;  // The first other node that is serving this key.
  for (const auto& [node, count_on_node] : counts) {
    if (count_on_node.ok() ? count_on_node->replayed()
                           : ReasonOf(count_on_node.status()) ==
                                 v1::REASON_IDEMPOTENCY_CONFLICT)
      return acquisition->done(count_on_node);
    if (!count_on_node.ok()) {
      total.add_unreachable_nodes(node);
      continue;
    }
    total.set_matching_count(total.matching_count() +
                             count_on_node->matching_count());
    total.set_free_count(total.free_count() + count_on_node->free_count());
    total.set_faulty_count(total.faulty_count() +
                           count_on_node->faulty_count());
    if (count_on_node->matching_count() > 0) with_matches.push_back(node);
    if (count_on_node->key_in_use()) total.set_key_in_use(true);
    if (count_on_node->key_in_use() && rival.empty() && node != NodeName())
      rival = node;
  }
  if (acquisition->request.dry_run()) return acquisition->done(total);
  if (!rival.empty()) return DeferTo(rival, acquisition);

  const size_t wanted = CountOf(acquisition->request);
  const Duration wait_left = acquisition->context->arrived() +
                             FromProto(acquisition->request.wait()) - Now();
  if (std::cmp_greater_equal(total.free_count(), wanted)) {
    absl::StatusOr<v1::AcquireLeaseResponse> taken =
        TakeParts(*acquisition, counts);
    if (!taken.ok()) return TryLater(acquisition, taken.status());
    *taken->mutable_unreachable_nodes() = total.unreachable_nodes();
    return acquisition->done(std::move(taken));
  }
  if (with_matches.size() == 1 &&
      std::cmp_greater_equal(total.matching_count(), wanted) &&
      total.unreachable_nodes().empty() && wait_left > 0s) {
    // Only one node can serve it, and that one keeps its callers in order. The
    // wait
    // that is left counts from now.
    const auto part_context = std::make_shared<CallContext>(
        nullptr, acquisition->context->identity());
    const StopHandle on_stop = acquisition->context->OnStop(
        [part_context](const auto& why) { part_context->Stop(why); });
    return fan_out_.Call(
        with_matches[0], PartOf(acquisition->request, wanted, wait_left),
        part_context,
        Done<v1::AcquireLeaseResponse>([this, acquisition,
                                        on_stop](const auto& part) {
          if (!part.ok()) return acquisition->done(part);
          pool_.Post([this, acquisition, part] {
            acquisition->done(ExtendOrRelease(
                *acquisition, *part, absl::OkStatus(), /*all_answered=*/true));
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
  TryLater(acquisition, shortage);
}

// Of two nodes with one key, the later by name gives up, and the other waits to
// see whether it did so or had already taken its leases.
void FarmLeases::DeferTo(const std::string& node,
                         const AcquisitionPtr& acquisition) {
  if (node > NodeName() && Now() < acquisition->context->arrived() + 5s) {
    timer_.At(Now() + 50ms, [this, acquisition] { CountFree(acquisition); });
    return;
  }
  acquisition->done(Error(v1::REASON_OVERLOADED, "node ", node,
                          " is still serving a call with this key")
                        .Remedy("Call again with the same key."));
}

void FarmLeases::ReleasePart(const std::string& lease_id,
                             const IdentityPtr& identity, int tries_left,
                             const std::function<void()>& tried) {
  v1::ReleaseLeaseRequest release;
  release.set_lease_id(lease_id);
  fan_out_.Call(std::string(NodeOfId(lease_id)), release,
                FanOut::WithShortDeadline(identity),
                [=, this](const auto& released) {
                  if (!released.ok() && tries_left > 0)
                    timer_.At(Now() + 2s, [=, this] {
                      ReleasePart(lease_id, identity, tries_left - 1, [] {});
                    });
                  tried();
                });
}

void FarmLeases::TryLater(const AcquisitionPtr& acquisition,
                          const absl::Status& shortage) {
  const Instant give_up_at =
      acquisition->context->arrived() + FromProto(acquisition->request.wait());
  if (Now() >= give_up_at) return acquisition->done(shortage);
  // Unevenly, so that two that keep colliding come apart.
  const Duration pause = 250ms + std::stoi(RandomHex(1), nullptr, 16) * 1ms;
  timer_.At(std::min(give_up_at, Now() + pause),
            [this, acquisition] { CountFree(acquisition); });
}

template <typename Response, typename Request>
absl::StatusOr<Response> FarmLeases::CallAndWait(
    const std::string& node, const Request& request,
    const Acquisition& acquisition) {
  return Await<Response>([&](Done<Response> done) {
    fan_out_.Call(node, request,
                  FanOut::WithShortDeadline(acquisition.context->identity()),
                  done);
  });
}

absl::StatusOr<v1::AcquireLeaseResponse> FarmLeases::TakeParts(
    const Acquisition& acquisition, const Counts& counts) {
  v1::AcquireLeaseResponse all;
  absl::Status problem;
  size_t missing = CountOf(acquisition.request);
  // Healthy phones first, from any node. A node that another caller has just
  // emptied is passed over for the next.
  for (const bool faulty : {false, true}) {
    for (const auto& [node, offer] : counts) {
      if (!offer.ok()) continue;
      const size_t count = std::min<size_t>(
          missing, faulty ? offer->faulty_count()
                          : offer->free_count() - offer->faulty_count());
      if (count == 0) continue;
      const auto taken = CallAndWait<v1::AcquireLeaseResponse>(
          node, PartOf(acquisition.request, count, 0s), acquisition);
      problem.Update(taken.status());
      if (!taken.ok()) continue;
      all.mutable_leases()->MergeFrom(taken->leases());
      missing -= count;
    }
  }
  const bool all_answered = std::ranges::all_of(
      counts, [](const auto& count) { return count.second.ok(); });
  return ExtendOrRelease(acquisition, std::move(all),
                         missing == 0 ? absl::OkStatus() : problem,
                         all_answered);
}

absl::Status FarmLeases::ClaimKey(const Acquisition& acquisition,
                                  bool all_answered) {
  const v1::AcquireLeaseRequest& request = acquisition.request;
  if (request.idempotency_key().empty()) return absl::OkStatus();
  // By then, leases that their holder never heard of have lapsed.
  const auto claim = [&](bool take_over) {
    return fan_out_.membership().ClaimKey(acquisition.context->identity()->name,
                                          request.idempotency_key(),
                                          TtlOf(request) + 15s, take_over);
  };
  const absl::StatusOr<std::string> server = claim(false);
  if (server.ok() ? *server == NodeName() : all_answered)
    return absl::OkStatus();
  if (server.ok()) {
    v1::AcquireLeaseRequest question = request;
    question.set_dry_run(true);
    const auto answer =
        CallAndWait<v1::AcquireLeaseResponse>(*server, question, acquisition);
    if (answer.ok() && !answer->replayed() && !answer->key_in_use()) {
      claim(true).IgnoreError();
      return absl::OkStatus();
    }
  }
  return Error(v1::REASON_NODE_UNAVAILABLE,
               server.ok() ? "node " + *server : "a node that does not answer",
               " may already have taken leases with this key")
      .Remedy(
          "Call again with the same key. It gives those leases once that node "
          "answers, or new ones after their ttl.");
}

absl::StatusOr<v1::AcquireLeaseResponse> FarmLeases::ExtendOrRelease(
    const Acquisition& acquisition, v1::AcquireLeaseResponse parts,
    absl::Status problem, bool all_answered) {
  if (problem.ok()) problem = ClaimKey(acquisition, all_answered);
  for (v1::Lease& lease : *parts.mutable_leases()) {
    if (!problem.ok()) break;
    v1::RenewLeaseRequest renewal;
    renewal.set_lease_id(lease.lease_id());
    *renewal.mutable_ttl() = ToProto(TtlOf(acquisition.request));
    const auto renewed = CallAndWait<v1::RenewLeaseResponse>(
        std::string(NodeOfId(lease.lease_id())), renewal, acquisition);
    problem = renewed.status();
    if (renewed.ok()) lease = renewed->lease();
  }
  problem.Update(acquisition.context->stopped());
  if (problem.ok()) return parts;
  const auto tried = std::make_shared<std::latch>(parts.leases_size());
  for (const v1::Lease& lease : parts.leases())
    ReleasePart(lease.lease_id(), acquisition.context->identity(),
                /*tries_left=*/30, [tried] { tried->count_down(); });
  tried->wait();
  return problem;
}

}  // namespace uiwire::service
