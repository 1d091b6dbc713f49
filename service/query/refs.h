#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "service/base/mutex.h"
#include "service/query/layout/scene.h"

namespace uiwire::service {

// One device's refs. A ref is a number for an element's fingerprint, so it
// follows the element from capture to capture and never moves to another. No
// number is given twice; past `limit`, the oldest are forgotten.
// Threads: any.
class RefTable {
 public:
  explicit RefTable(size_t limit) : limit_(limit) {}

  // Such as "@e5". The same element gets the same ref each time.
  std::string RefFor(const Scene& scene, NodeId id);

  // The node that `number` names in `scene`, or kNoNode.
  NodeId Resolve(const Scene& scene, int number) const;

  // Whether `number` was given out and is still remembered.
  bool Knows(int number) const;

 private:
  const size_t limit_;
  mutable Mutex mutex_;
  int first_number_ ABSL_GUARDED_BY(mutex_) = 1;
  std::deque<uint64_t> fingerprints_
      ABSL_GUARDED_BY(mutex_);  // From `first_number_` on.
  absl::flat_hash_map<uint64_t, int> numbers_ ABSL_GUARDED_BY(mutex_);
};

// The node of `after` that `id` was in `before`, or kNoNode. Looser than a ref,
// since input may have moved it or changed its words: only for reading back.
NodeId FindAgain(const Scene& before, NodeId id, const Scene& after);

}  // namespace uiwire::service
