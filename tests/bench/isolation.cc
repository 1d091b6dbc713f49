// A heavy caller on phone A, and a second caller measured on phone B.
#include <sys/resource.h>

#include <atomic>
#include <thread>

#include "absl/strings/str_format.h"
#include "service/base/error.h"
#include "tests/bench/report.h"
#include "tests/bench/scenarios.h"
#include "tests/support/deaf_client.h"
#include "tests/support/usage.h"

namespace uiwire::service::bench {
namespace {

using test::Proto;
using Ui = v1::UiService::Stub;

// Makes any number of calls at once, and drops their replies.
class Crowd {
 public:
  explicit Crowd(const std::string& address) : address_(address) {}
  ~Crowd() {
    test::PollUntil([&] { return ended(); });
  }

  // They are spread over `connections`, each of which is a caller.
  void Send(const std::string& method, const google::protobuf::Message& request,
            int count, int connections = 1) {
    const grpc::Slice bytes(request.SerializeAsString());
    std::vector<grpc::GenericStub> stubs;
    stubs.reserve(connections);
    for (int i = 0; i < connections; ++i)
      stubs.emplace_back(test::NewConnection(address_));
    for (int i = 0; i < count; ++i)
      calls_.emplace_back(stubs[i % connections],
                          "/uiwire.v1.UiService/" + method, bytes);
  }
  bool ended() const {
    return std::ranges::all_of(
        calls_, [](const Call& call) { return call.ended.load(); });
  }

 private:
  struct Call : grpc::ClientBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer> {
    Call(grpc::GenericStub& stub, std::string name, const grpc::Slice& bytes)
        : method(std::move(name)), request(&bytes, 1) {
      stub.PrepareBidiStreamingCall(&context, method, {}, this);
      StartWriteLast(&request, {});
      StartRead(&reply);
      StartCall();
    }
    void OnReadDone(bool ok) override {
      reply.Clear();
      if (ok) StartRead(&reply);
    }
    void OnDone(const grpc::Status&) override { ended = true; }

    const std::string method;
    grpc::ClientContext context;
    grpc::ByteBuffer request;
    grpc::ByteBuffer reply;
    std::atomic<bool> ended = false;
  };

  const std::string address_;
  std::deque<Call> calls_;
};

// Runs `load`, given the address and phone A's part of a request, beside the
// second caller. That one uses phone A too if `shares_phone`.
void Measure(
    const std::string& name, int nodes,
    const std::function<void(const std::string&, const std::string&)>& load,
    bool shares_phone = false) {
  Bench bench("uiautomator2", {"--listen=127.0.0.1:0"});
  const rlimit cap = {size_t{3} << 30, size_t{3} << 30};
  if (prlimit(bench.service_pid(), RLIMIT_AS, &cap, nullptr) != 0)
    throw std::runtime_error("cannot cap the service's memory");
  sim::Phone& a = bench.AddFeedPhone(0s);
  sim::Phone& b = shares_phone ? a : bench.AddFeedPhone(0s);
  a.With([&](sim::PhoneState& state) { state.android.app.feed_nodes = nodes; });
  a.Control({"screen", "feed"});
  for (const sim::Phone* phone : {&a, &b}) bench.Find(*phone, "warm-up");

  const std::string on_b = " serial: '" + b.serial() + "' ";
  const auto find = [&](const std::string& selector) {
    return bench
        .Call(&Ui::Find,
              Proto<v1::FindRequest>(on_b + "selector { " + selector + " }"))
        .ok();
  };
  int round = 0;
  // Each with the milliseconds that it should take.
  const std::pair<double, std::function<bool()>> calls[] = {
      {0, [&] { return find("text: 'News'"); }},
      {0, [&] { return find("xpath: '//node[@text=\"News\"]'"); }},
      {0, [&] { return find("text_regex: '^Ne.s$'"); }},
      {0,
       [&] {
         return bench
             .Call(&Ui::Act, Proto<v1::ActRequest>(
                                 absl::StrCat(on_b,
                                              "action { tap { target { text: "
                                              "'News' } } } idempotency_key: '",
                                              round, "'")))
             .ok();
       }},
      {500, [&] {
         return ReasonOf(bench
                             .Wait(Proto<v1::WaitForRequest>(
                                 on_b + "until { selector { text: 'never' } } "
                                        "timeout { nanos: 500000000 }"))
                             .status()) == v1::REASON_TIMEOUT;
       }}};
  std::atomic<bool> is_over = false;
  const std::jthread heavy([&] {
    load(bench.LoggedAfter("listening on "), " serial: '" + a.serial() + "' ");
    is_over = true;
  });
  double latest = 0;
  // One more round after the load, for any work that it left behind.
  for (int after = 0; after < 2; after += is_over, ++round) {
    for (const auto& [due, call] : calls) {
      const Instant start = Now();
      latest = std::max(latest, call() ? MillisSince(start) - due : INFINITY);
    }
  }
  Report("ms late beside " + name, latest, Bound::kAtMost, 250,
         absl::StrFormat("the worst of %d calls", round * std::size(calls)));
  Report("  and the service's peak MB",
         test::PeakMegabytes(bench.service_pid()), Bound::kAtMost, 1000);
}

}  // namespace

void Isolation() {
  for (const auto& [count, nodes] : {std::pair(5000, 150), {3000, 3000}}) {
    Measure(absl::StrFormat("%d timeouts on %d nodes", count, nodes), nodes,
            [count = count](auto& address, auto& on) {
              Crowd(address).Send("WaitFor",
                                  Proto<v1::WaitForRequest>(
                                      on + "until { selector { text: 'Storey "
                                           "7' } } timeout { seconds: 3 }"),
                                  count);
            });
  }
  Measure("quadratic XPaths", 15'000, [](auto& address, auto& on) {
    Crowd crowd(address);
    for (const char* xpath : {"//node[not(@text=preceding::node/@text)]",
                              "//node/following-sibling::node"})
      crowd.Send("Find",
                 Proto<v1::FindRequest>(
                     on + "timeout { seconds: 1 } selector { xpath: '" + xpath +
                     "' }"),
                 4, 4);
  });
  Measure("8 large regexes", 150, [](auto& address, auto& on) {
    Crowd(address).Send("Find",
                        Proto<v1::FindRequest>(
                            on + R"(selector { text_regex: '\\pL{1,400}' })"),
                        8, 8);
  });
  Measure("100 Maps of 15000 nodes", 15'000, [](auto& address, auto& on) {
    Crowd(address).Send("Map", Proto<v1::MapRequest>(on), 100, 4);
  });
  Measure(
      "a sleeping batch", 150,
      [](auto& address, auto& on) {
        Crowd(address).Send(
            "Batch",
            Proto<v1::BatchRequest>(
                on + "background: true steps { sleep { seconds: 100 } }"),
            1);
      },
      /*shares_phone=*/true);
  Measure(
      "800 large Dumps that are never read", 5000, [](auto& address, auto& on) {
        test::DeafClient deaf(address);
        for (int i = 0; i < 800; ++i)
          deaf.Call("/uiwire.v1.UiService/Dump", Proto<v1::DumpRequest>(on));
        std::this_thread::sleep_for(4s);
      });
}

}  // namespace uiwire::service::bench
