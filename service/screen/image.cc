#include "service/screen/image.h"

#include <png.h>
#include <turbojpeg.h>

#include <memory>

#include "service/base/error.h"

namespace uiwire::service {
namespace {

constexpr int kChannels = 3;
constexpr int64_t kMaxPixels = 40'000'000;

// Owns libpng's state for one picture.
struct PngState : png_image {
  PngState() : png_image{.version = PNG_IMAGE_VERSION} {}
  PngState(const PngState&) = delete;
  ~PngState() { png_image_free(this); }

  absl::Status Failure() const {
    return Error(v1::REASON_BACKEND_ERROR, "bad PNG: ", message);
  }

  absl::Status ReadHeader(absl::string_view png) {
    if (!png_image_begin_read_from_memory(this, png.data(), png.size())) {
      return Failure();
    }
    if (int64_t{width} * height <= kMaxPixels) return absl::OkStatus();
    return Error(v1::REASON_TOO_LARGE, "the screenshot is ", width, "x", height,
                 ", over the limit of ", kMaxPixels, " pixels");
  }
};

}  // namespace

absl::string_view FindPng(absl::string_view output) {
  constexpr absl::string_view kStart = "\x89PNG\r\n\x1a\n";
  constexpr absl::string_view kEnd = "IEND\xAE\x42\x60\x82";
  const size_t start = output.find(kStart);
  const size_t end = output.rfind(kEnd);
  if (end == absl::string_view::npos || start > end) return {};
  return output.substr(start, end + kEnd.size() - start);
}

absl::StatusOr<Rect> PngExtent(absl::string_view png) {
  PngState state;
  RETURN_IF_ERROR(state.ReadHeader(png));
  return Rect{0, 0, static_cast<int>(state.width),
              static_cast<int>(state.height)};
}

absl::StatusOr<Image> DecodePng(absl::string_view png) {
  PngState state;
  RETURN_IF_ERROR(state.ReadHeader(png));
  state.format = PNG_FORMAT_RGB;
  Image image = {static_cast<int>(state.width), static_cast<int>(state.height),
                 std::vector<uint8_t>(PNG_IMAGE_SIZE(state))};
  if (!png_image_finish_read(&state, nullptr, image.pixels.data(), 0,
                             nullptr)) {
    return state.Failure();
  }
  return image;
}

absl::StatusOr<std::string> EncodePng(const Image& image) {
  PngState state;
  state.width = image.width;
  state.height = image.height;
  state.format = PNG_FORMAT_RGB;
  state.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(state);
  std::string png(size, '\0');
  if (!png_image_write_to_memory(&state, png.data(), &size, 0,
                                 image.pixels.data(), 0, nullptr)) {
    return state.Failure();
  }
  return png.substr(0, size);
}

absl::StatusOr<std::string> EncodeJpeg(const Image& image) {
  constexpr int kQuality = 85;
  const std::unique_ptr<void, int (*)(tjhandle)> encoder(tjInitCompress(),
                                                         tjDestroy);
  auto size = tjBufSize(image.width, image.height, TJSAMP_420);
  std::string jpeg(size, '\0');
  auto* out = reinterpret_cast<unsigned char*>(jpeg.data());
  if (tjCompress2(encoder.get(), image.pixels.data(), image.width, 0,
                  image.height, TJPF_RGB, &out, &size, TJSAMP_420, kQuality,
                  TJFLAG_NOREALLOC) != 0) {
    return Error(v1::REASON_BACKEND_ERROR,
                 "JPEG encoding failed: ", tjGetErrorStr2(encoder.get()));
  }
  return jpeg.substr(0, size);
}

Image Shrink(const Image& image, const Rect& part, int width) {
  const int height = std::max<int64_t>(
      1, (int64_t{part.height()} * width + part.width() / 2) / part.width());
  const auto source_x = [&](int64_t x) {
    return part.left + x * part.width() / width;
  };
  const auto source_y = [&](int64_t y) {
    return part.top + y * part.height() / height;
  };
  Image small = {width, height};
  small.pixels.reserve(int64_t{width} * height * kChannels);
  std::vector<int64_t> edges(width + 1);
  for (int x = 0; x <= width; ++x) edges[x] = source_x(x);
  for (int y = 0; y < height; ++y) {
    const int64_t top = source_y(y);
    const int64_t bottom = source_y(y + 1);
    if (width == part.width()) {
      const auto row =
          image.pixels.begin() + (top * image.width + part.left) * kChannels;
      small.pixels.insert(small.pixels.end(), row,
                          row + int64_t{width} * kChannels);
      continue;
    }
    for (int x = 0; x < width; ++x) {
      const int64_t left = edges[x];
      const int64_t right = edges[x + 1];
      int64_t sums[kChannels] = {};
      for (int64_t row = top; row < bottom; ++row) {
        const uint8_t* in =
            &image.pixels[(row * image.width + left) * kChannels];
        for (int64_t column = left; column < right; ++column) {
          for (int64_t& sum : sums) sum += *in++;
        }
      }
      const int64_t count = (bottom - top) * (right - left);
      for (const int64_t sum : sums) small.pixels.push_back(sum / count);
    }
  }
  return small;
}

}  // namespace uiwire::service
