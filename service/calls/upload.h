#pragma once

#include "service/base/feed.h"
#include "service/calls/operation.h"

namespace uiwire::service {

// Calls `start` with a callback, and waits for the caller's stream to call
// that.
template <typename T, typename Start>
absl::StatusOr<T> AwaitStream(const Call& call, Instant deadline, Start start) {
  return AwaitOperation<T>(
      call, deadline,
      Error(v1::REASON_TIMEOUT, "the caller's end of the stream stalled"),
      [&](auto step) {
        start([step](absl::StatusOr<T> value = T()) {
          step->Finish(std::move(value));
        });
      });
}

// The next message of an upload that has yet to have its `last`.
template <typename Request>
absl::StatusOr<Request> NextOfUpload(const Call& call, Feed<Request>& rest,
                                     Instant deadline) {
  auto next =
      AwaitStream<Request>(call, deadline, [&](auto got) { rest.Next(got); });
  if (next.ok() || !UnlessEndOfFeed(next.status()).ok()) return next;
  return InvalidField("last",
                      "was not set when the stream ended; nothing was written");
}

}  // namespace uiwire::service
