#pragma once

#include <string>

#include "client/cli/session.h"
#include "uiwire/v1/file.pb.h"

namespace uiwire::cli {

// Both show a progress bar on a terminal, and take "-" for a standard stream.

// `local` appears only once it is whole.
v1::FileInfo Download(Session& session, const v1::DownloadFileRequest& request,
                      std::string local);

v1::UploadFileResponse Upload(Session& session, v1::UploadFileRequest request,
                              const std::string& local);

}  // namespace uiwire::cli
