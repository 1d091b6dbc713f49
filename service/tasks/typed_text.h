#pragma once

#include <deque>
#include <string>

#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"
#include "service/base/mutex.h"

namespace uiwire::service {

// Keeps typed text out of what is stored or shown to onlookers. Fields are
// simply emptied. For an app that repeats the text elsewhere, as in "Welcome,
// ada", it remembers hashes of what was lately typed on one device.
// Threads: any.
class TypedText {
 public:
  void Remember(absl::string_view text);

  void Scrub(std::string& text) const;
  // Every string in `message`, at any depth.
  void Scrub(google::protobuf::Message& message) const;
  std::string ScrubXml(absl::string_view xml) const;

 private:
  struct Trace {
    char first;
    size_t size;
    size_t hash;
  };

  mutable Mutex mutex_;
  std::deque<Trace> traces_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace uiwire::service
