#pragma once

#include <filesystem>
#include <string>
#include <vector>
#include "client/cli/session.h"
#include "uiwire/v1/task.pb.h"

namespace uiwire::cli {

// A task in full, once it has ended and has all its artifacts. One that is
// still running is returned as it is.
v1::TaskInfo GetTaskWithArtifacts(Session& session, const std::string& task_id);

// Further parts get -2, -3 and so on. Returns the paths.
std::vector<std::string> SaveFilm(Session& session,
                                  const v1::StopRecordingResponse& film,
                                  const std::filesystem::path& path);

// Names a file that was written, on standard error.
void PrintSaved(const std::string& path);

// Writes each into `folder`, which it makes, and names it on standard error.
void SaveArtifacts(Session& session, const v1::TaskInfo& task,
                   const std::string& folder);

}  // namespace uiwire::cli
