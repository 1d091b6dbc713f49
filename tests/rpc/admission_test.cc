#include "service/rpc/admission.h"

#include <grpcpp/test/server_context_test_spouse.h>

#include <fstream>
#include <list>

#include "service/base/digest.h"
#include "tests/sim/process.h"
#include "tests/support/matchers.h"
#include "tests/support/proto.h"

namespace uiwire::service::test {
namespace {

// Callers are named after their classes, and their tokens after them.
class AdmissionTest : public testing::Test {
 protected:
  struct Attempt {
    grpc::ServerContext context;
    grpc::testing::ServerContextTestSpouse spouse{&context};
    std::optional<ServerCall> call;
  };

  AdmissionTest() { Grant({"read", "write", "execute"}); }
  ~AdmissionTest() override { EndAll(); }

  void Grant(const std::vector<std::string>& classes) {
    std::ofstream file(folder_.path() / "tokens");
    for (const std::string& name : classes)
      file << name << " " << name << " sha256:" << Sha256Hex(name) << "\n";
    file.close();
    Must(authenticator_.Reload());
  }

  // The call stays open until EndAll().
  absl::Status Admit(const std::string& token,
                     const google::protobuf::Message& request) {
    Attempt& attempt = open_.emplace_back();
    if (!token.empty())
      attempt.spouse.AddClientMetadata("authorization", "Bearer " + token);
    attempt.call.emplace(admission_, attempt.context, *request.GetDescriptor());
    return attempt.call->Admit(request);
  }

  void EndAll() {
    for (Attempt& attempt : open_) attempt.call->End(absl::OkStatus());
    open_.clear();
  }

  const sim::ScratchFolder folder_;
  Authenticator authenticator_{folder_.path() / "tokens", false, nullptr};
  Metrics metrics_;
  Admission admission_{authenticator_, metrics_, /*max_open_calls=*/8,
                       /*max_request_bytes=*/10'000};
  std::list<Attempt> open_;
  const v1::DumpRequest dump_;
};

TEST_F(AdmissionTest, NeedsAKnownToken) {
  EXPECT_THAT(Admit("", dump_),
              FailsWith(v1::REASON_UNAUTHENTICATED, "has none"));
  EXPECT_THAT(Admit("guess", dump_),
              FailsWith(v1::REASON_UNAUTHENTICATED, "not know"));
  EXPECT_THAT(Admit("read", dump_), IsOk());
}

TEST_F(AdmissionTest, ABatchNeedsTheClassOfItsRiskiestStep) {
  auto batch = Proto<v1::BatchRequest>("steps { dump {} }");
  EXPECT_THAT(Admit("read", batch), IsOk());
  batch.add_steps()
      ->mutable_act()
      ->mutable_action()
      ->mutable_show_notification();
  EXPECT_THAT(Admit("read", batch),
              FailsWith(v1::REASON_FORBIDDEN, "write class"));
  EXPECT_THAT(Admit("write", batch), IsOk());
  batch.add_steps()->mutable_act()->mutable_action()->mutable_tap();
  EXPECT_THAT(Admit("write", batch),
              FailsWith(v1::REASON_FORBIDDEN, "execute class"));
}

TEST_F(AdmissionTest, OneCallerGetsHalfOfTheCallsUntilSomeEnd) {
  for (int i = 0; i < 4; ++i) EXPECT_THAT(Admit("read", dump_), IsOk());
  EXPECT_THAT(Admit("read", dump_),
              FailsWith(v1::REASON_OVERLOADED, "--max_open_calls"));
  EXPECT_THAT(Admit("write", dump_), IsOk());
  EndAll();
  EXPECT_THAT(Admit("read", dump_), IsOk());
}

TEST_F(AdmissionTest, LargeRequestsCountTheirBytes) {
  v1::DumpRequest large;
  large.set_saved_dump(std::string(6000, 'x'));
  EXPECT_THAT(Admit("read", large), IsOk());
  EXPECT_THAT(Admit("read", large),
              FailsWith(v1::REASON_OVERLOADED, "--max_request_bytes"));
  EXPECT_THAT(Admit("read", dump_), IsOk());
}

TEST_F(AdmissionTest, RefusesAFieldFromANewerClient) {
  v1::FindRequest find;
  find.selector()
      .GetReflection()
      ->MutableUnknownFields(find.mutable_selector())
      ->AddVarint(999, 1);
  EXPECT_THAT(Admit("read", find),
              FailsWith(v1::REASON_INVALID_ARGUMENT, "selector: unknown"));
}

TEST_F(AdmissionTest, StopsOnlyTheCallsWhoseGrantIsWithdrawn) {
  EXPECT_THAT(Admit("read", dump_), IsOk());
  EXPECT_THAT(Admit("write", dump_), IsOk());
  Grant({"read"});
  admission_.Recheck();
  EXPECT_THAT(open_.front().call->context()->stopped(), IsOk());
  EXPECT_THAT(open_.back().call->context()->stopped(),
              FailsWith(v1::REASON_UNAUTHENTICATED, "withdrawn"));
}

}  // namespace
}  // namespace uiwire::service::test
