#pragma once

#include <string>

#include "uiwire/v1/error.pb.h"

namespace uiwire::cli::flow {

// Ends a step, and the blocks around it until one absorbs it.
struct StepFailure {
  enum Kind {
    kTest,       // The app is not as the flow expects. Only this is absorbed.
    kFatal,      // The flow is at fault, or what happened is unknown.
    kPhoneLost,  // The phone can run no further flow.
    kInterrupted,
  };

  static StepFailure Test(std::string message) {
    return {kTest, std::move(message)};
  }
  static StepFailure Fatal(std::string message) {
    return {kFatal, std::move(message)};
  }

  Kind kind = kTest;
  std::string message;
  v1::ErrorDetail detail;  // If the service reported it.
  std::string step;        // The innermost one's place and title.
};

}  // namespace uiwire::cli::flow
