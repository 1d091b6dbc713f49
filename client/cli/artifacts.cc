#include "client/cli/artifacts.h"

#include <filesystem>
#include <iostream>
#include <thread>

#include "client/cli/output_file.h"
#include "uiwire/v1/task.grpc.pb.h"

namespace uiwire::cli {

v1::TaskInfo GetTaskWithArtifacts(Session& session,
                                  const std::string& task_id) {
  v1::GetTaskRequest request;
  request.set_task_id(task_id);
  while (true) {
    v1::TaskInfo task =
        session.Call(&v1::TaskService::Stub::GetTask, request).task();
    // A recording is pending for as long as it runs.
    if (!task.artifacts_pending() || !task.has_ended_at() ||
        task.kind() == v1::TASK_KIND_RECORDING)
      return task;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

namespace {

void SaveArtifact(Session& session, const std::string& task_id,
                  const v1::Artifact& artifact, const std::string& path) {
  OutputFile file(path);
  v1::GetArtifactRequest request;
  request.set_task_id(task_id);
  request.set_name(artifact.name());
  session.Follow(&v1::TaskService::Stub::GetArtifact, request,
                 [&](const v1::GetArtifactResponse& piece) {
                   file.Append(piece.content());
                 });
  file.Finish();
}

}  // namespace

std::vector<std::string> SaveFilm(Session& session,
                                  const v1::StopRecordingResponse& film,
                                  const std::filesystem::path& path) {
  std::vector<std::string> paths;
  for (const v1::Artifact& artifact : film.artifacts()) {
    std::filesystem::path part = path;
    if (!paths.empty())
      part.replace_filename(absl::StrCat(path.stem().string(), "-",
                                         paths.size() + 1,
                                         path.extension().string()));
    SaveArtifact(session, film.task_id(), artifact, part);
    paths.push_back(part);
  }
  return paths;
}

void PrintSaved(const std::string& path) {
  std::error_code is_no_file;
  const size_t size = std::filesystem::file_size(path, is_no_file);
  std::cerr << "saved " << Printable(path)
            << (is_no_file ? "" : ", " + FormatSize(size)) << "\n";
}

void SaveArtifacts(Session& session, const v1::TaskInfo& task,
                   const std::string& folder) {
  if (task.artifacts().empty())
    throw Failure(
        kOtherFailure,
        task.artifacts_pending()
            ? "this task has no files yet"
            : "this task kept no files; --evidence or --trace asks for them");
  std::error_code ignored;  // Writing reports it.
  std::filesystem::create_directories(folder, ignored);
  // A log takes a grant of its own, and its refusal must not cost the other
  // files.
  std::optional<Failure> refusal;
  for (const v1::Artifact& artifact : task.artifacts()) {
    try {
      const std::string path =
          folder / std::filesystem::path(artifact.name()).filename();
      SaveArtifact(session, task.task_id(), artifact, path);
      PrintSaved(path);
    } catch (const Failure& failure) {
      if (failure.code != kRefused) throw;
      refusal = failure;
    }
  }
  if (refusal) throw Failure(*refusal);
}

}  // namespace uiwire::cli
