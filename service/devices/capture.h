#pragma once

#include <cstdint>
#include <memory>

#include "service/base/clock.h"
#include "service/drivers/driver.h"
#include "service/screen/gaps.h"
#include "service/screen/page.h"

namespace uiwire::service {

// A reading, as the worker publishes it. Immutable.
struct Capture : Reading {
  uint64_t id = 0;
  Instant started;
  Instant ended;
  WallTime wall_time;
  Instant changed;  // When the screen was first seen as it is now.
  // When the first ended of the captures that have shown this same screen
  // whole, one straight after another and with no input between.
  Instant still_since;

  // The windows that the driver lists apart, if some observer wanted them and
  // the device answered.
  bool windows_were_asked = false;
  std::optional<std::vector<Window>> windows;
  Coverage coverage;
  // The same capture with its web pages, if some observer wanted those.
  std::shared_ptr<const Capture> with_pages;

  bool has_pages() const {
    return screen.ok() && (*screen)->facts().pages != nullptr;
  }

  // Whether it can show that something is on the screen.
  bool readable() const { return screen.ok() && (*screen)->size() > 0; }

  // Why not, or OK.
  absl::Status Unreadable() const {
    if (readable() || !screen.ok()) return screen.status();
    return Error(v1::REASON_UI_HIERARCHY_UNAVAILABLE, "the hierarchy is empty");
  }

  void FillSnapshot(v1::Snapshot& snapshot) const {
    snapshot.set_id(id);
    *snapshot.mutable_captured_at() = ToProto(wall_time);
    *snapshot.mutable_capture_time() = ToProto(ended - started);
    snapshot.set_driver(driver);
    snapshot.set_driver_note(driver_note);
    if (!screen.ok()) return;
    snapshot.set_rotation((*screen)->rotation());
    snapshot.set_cut((*screen)->facts().cut);
    snapshot.set_page_problem(std::string(PageProblem(**screen).message()));
    snapshot.mutable_gaps()->Assign(coverage.gaps.begin(), coverage.gaps.end());
  }
};

using CapturePtr = std::shared_ptr<const Capture>;

class CaptureObserver {
 public:
  virtual ~CaptureObserver() = default;
  // Runs on the worker's thread, or inside Watch(), so it must only enqueue.
  virtual void OnCapture(const CapturePtr& capture) = 0;
};

}  // namespace uiwire::service
