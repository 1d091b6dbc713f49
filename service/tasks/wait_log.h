#pragma once

#include <string>
#include <vector>

#include "service/base/clock.h"

namespace uiwire::service {

// What a wait saw over time, with repeats folded. It keeps the first and the
// latest few entries, so it stays small however the screen flickers.
class WaitLog {
 public:
  // Returns whether `observed` differs from the entry before it.
  bool Add(Duration elapsed, const std::string& observed);

  std::vector<std::string> Lines() const;

 private:
  struct Entry {
    Duration first;
    Duration last;
    int reads;
    std::string observed;
  };

  std::vector<Entry> entries_;
  int omitted_ = 0;
};

}  // namespace uiwire::service
