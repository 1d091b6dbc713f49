#include "service/rpc/status.h"
#include "tests/support/matchers.h"
#include "uiwire/client.h"

namespace uiwire::service::test {
namespace {

// In seconds. Zero is no retry.
int64_t RetryLimitOf(const absl::Status& failure, bool has_key) {
  grpc::ServerContext context;
  return GetErrorDetail(ToGrpcStatus(failure, has_key, context))
      .value_or(v1::ErrorDetail())
      .retry()
      .limit()
      .seconds();
}

TEST(RetryPolicyTest, OnlyAnOutageIsRetriedAndSentInputOnlyByItsKey) {
  const auto sent = [](v1::Reason reason) {
    return Error(reason, "x").Detail("input_sent", "true");
  };
  EXPECT_EQ(RetryLimitOf(Error(v1::REASON_SHUTTING_DOWN, "x"), false), 60);
  EXPECT_EQ(RetryLimitOf(Error(v1::REASON_DEVICE_OFFLINE, "x"), false), 10);
  EXPECT_EQ(RetryLimitOf(sent(v1::REASON_NODE_UNAVAILABLE), true), 60);
  EXPECT_EQ(RetryLimitOf(sent(v1::REASON_NODE_UNAVAILABLE), false), 0);
  EXPECT_EQ(RetryLimitOf(sent(v1::REASON_DEVICE_OFFLINE), true), 0);
  for (const v1::Reason answer :
       {v1::REASON_TIMEOUT, v1::REASON_OUTCOME_UNKNOWN,
        v1::REASON_NOT_CONFIRMED, v1::REASON_LEASE_EXPIRED})
    EXPECT_EQ(RetryLimitOf(Error(answer, "x"), true), 0) << BareName(answer);
}

}  // namespace

}  // namespace uiwire::service::test
