#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "service/screen/geometry.h"

namespace uiwire::service {

// Rows of red, green and blue bytes.
struct Image {
  int width = 0;
  int height = 0;
  std::vector<uint8_t> pixels;
};

// The whole PNG file within a tool's output, or empty if there is none.
absl::string_view FindPng(absl::string_view output);

// The picture's extent, without decoding it.
absl::StatusOr<Rect> PngExtent(absl::string_view png);
absl::StatusOr<Image> DecodePng(absl::string_view png);
absl::StatusOr<std::string> EncodePng(const Image& image);
absl::StatusOr<std::string> EncodeJpeg(const Image& image);

// The non-empty `part` of `image`, averaged down to `width` pixels across,
// which is from 1 to the part's own width.
Image Shrink(const Image& image, const Rect& part, int width);

}  // namespace uiwire::service
