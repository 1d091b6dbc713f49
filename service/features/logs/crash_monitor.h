#pragma once

#include <functional>
#include <string>

#include "service/calls/call.h"
#include "uiwire/v1/app.pb.h"

namespace uiwire::service {

// Tells a call that failed whether the app that it was looking at has crashed
// or hung. The phone's log is read only for a call that is about to fail, and
// once for all such calls. Threads: any. None of these blocks.

// Which apps were in front, and when.
void NoteAppInFront(DeviceContext& device, const Capture& capture);
void NoteAppOpened(DeviceContext& device, const std::string& package,
                   Instant when);

absl::StatusOr<Plan<v1::ListCrashesResponse>> PlanListCrashes(
    const v1::ListCrashesRequest& request);

// Starts to read the log, so that the answer is there when the call's time runs
// out.
void LookForCrashes(const Call& call);

// Gives `done` the failure, with any crash put first.
void ExplainCrash(const Call& call, const absl::Status& failure,
                  std::function<void(const absl::Status&)> done);

}  // namespace uiwire::service
