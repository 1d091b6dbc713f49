#pragma once

#include <memory>

#include "service/base/clock.h"
#include "service/drivers/confirmation.h"

namespace uiwire::service {

// One file of a recording, while it is on the device.
class Video {
 public:
  virtual ~Video() = default;

  // Returns once it has ended, by itself or soon after `should_stop`.
  virtual absl::Status AwaitEnd(const std::function<bool()>& should_stop) = 0;
  // Moves it off the device, a piece at a time. Fails unless it is a finished
  // MP4.
  virtual absl::Status Fetch(
      const std::function<absl::Status(absl::string_view)>& take) = 0;
};

class ScreenRecorder {
 public:
  static constexpr char kName[] = "recordings";

  virtual ~ScreenRecorder() = default;

  // Returns once the device is seen to be recording. The video may end sooner
  // than `length`, if the device has a limit of its own.
  virtual absl::StatusOr<std::unique_ptr<Video>> Start(Duration length,
                                                       const Gate& gate) = 0;
};

}  // namespace uiwire::service
