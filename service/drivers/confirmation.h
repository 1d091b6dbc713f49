#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "service/base/error.h"

namespace uiwire::service {

// Asked immediately before anything on a device changes. An error means that
// nothing may.
using Gate = std::function<absl::Status()>;

// What is known of a change that a device accepted. It has no default, and
// cannot be ignored. A change that is known not to have happened is an error.
class [[nodiscard]] Confirmation {
 public:
  // The result was read back.
  static Confirmation Confirmed() { return Confirmation({}); }
  // For a touch or a key, which claims no result: the device acknowledged it.
  static Confirmation Delivered() { return Confirmed(); }
  // That check could not be made.
  static Confirmation Unverified(std::string check) {
    return Confirmation({std::move(check)});
  }
  static Confirmation ConfirmedIf(bool seen, std::string check) {
    return seen ? Confirmed() : Unverified(std::move(check));
  }

  Confirmation And(const Confirmation& other) const {
    Confirmation both = *this;
    for (const std::string& check : other.unverified_) {
      if (std::ranges::count(unverified_, check) == 0)
        both.unverified_.push_back(check);
    }
    return both;
  }

  const std::vector<std::string>& unverified() const { return unverified_; }

 private:
  explicit Confirmation(std::vector<std::string> unverified)
      : unverified_(std::move(unverified)) {}

  std::vector<std::string> unverified_;
};

// A change that was made. Only the two together reach a reply.
struct [[nodiscard]] Outcome {
  template <typename Response>
  Response AddTo(Response response) const {
    response.set_summary(summary);
    response.mutable_unverified()->Add(confirmation.unverified().begin(),
                                       confirmation.unverified().end());
    return response;
  }

  std::string summary;
  Confirmation confirmation;
};

// The read-back `check` disagrees.
template <typename... Parts>
Error NotConfirmed(absl::string_view check, const Parts&... message) {
  return Error(v1::REASON_NOT_CONFIRMED, message...).Detail("check", check);
}

}  // namespace uiwire::service
