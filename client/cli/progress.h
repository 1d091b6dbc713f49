#pragma once

#include <map>
#include <string>
#include <thread>
#include "client/cli/session.h"

namespace uiwire::cli {

// Progress on standard error. On a terminal it is one line that is redrawn, and
// elsewhere a line for each change.
class ProgressLine {
 public:
  ~ProgressLine();

  // `prefix` may differ without that being a change.
  void Show(const std::string& prefix, const std::string& news);
  void Show(const v1::WaitProgress& progress, const std::string& step = "");

 private:
  std::string last_;
};

// For as long as it exists, follows the tasks of a request that Session::Aim()
// has labelled. With --key or --json it does nothing. It begins `after` so
// long, which spares a quick command the call.
class TaskFollower {
 public:
  TaskFollower(Session& session,
               const google::protobuf::Map<std::string, std::string>& labels,
               std::function<void(const v1::TaskInfo&, ProgressLine&)> show,
               std::chrono::milliseconds after = {});
  ~TaskFollower() { context_.TryCancel(); }

 private:
  grpc::ClientContext context_;
  std::jthread thread_;
};

}  // namespace uiwire::cli
