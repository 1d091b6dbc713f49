#pragma once

#include "service/features/files/phone_files.h"

namespace uiwire::service {

// Each takes a request that has been checked, and its path as found.

absl::StatusOr<v1::ListFilesResponse> ListFiles(
    PhoneFiles& files, const PhonePath& folder,
    const v1::ListFilesRequest& request, int page_size);

absl::StatusOr<v1::ReadFileResponse> ReadFile(
    PhoneFiles& files, const PhonePath& file,
    const v1::ReadFileRequest& request, size_t max_bytes);

absl::StatusOr<v1::SearchFilesResponse> SearchFiles(
    PhoneFiles& files, const PhonePath& start,
    const v1::SearchFilesRequest& request, int limit);

}  // namespace uiwire::service
