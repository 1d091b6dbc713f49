#include "service/features/reads/screenshot.h"

#include <climits>
#include <cmath>
#include <optional>

#include "service/query/target.h"
#include "service/screen/image.h"
#include "service/features/reads/single_read.h"
#include "service/base/validation.h"

namespace uiwire {
namespace {

struct Framing {
  v1::ImageFormat format = v1::IMAGE_FORMAT_PNG;
  int max_width = INT_MAX;
  std::optional<Rect> crop;
  std::optional<v1::Snapshot> snapshot;  // Of the capture that gave `crop`.
};

absl::StatusOr<v1::ScreenshotResponse> Frame(const std::string& png,
                                             const Framing& framing,
                                             size_t max_image_bytes) {
  ASSIGN_OR_RETURN(const Rect whole, PngExtent(png));
  const Rect part = framing.crop.value_or(whole).Intersect(whole);
  if (part.empty()) {
    return FailedCheck("visible", "the element is outside the picture",
                       "Scroll to it first.");
  }
  v1::ScreenshotResponse shot;
  shot.set_format(framing.format);
  const auto finish = [&](std::string bytes, int width, int height) {
    shot.set_image(std::move(bytes));
    shot.set_width(width);
    shot.set_height(height);
    shot.set_scale(static_cast<double>(width) / part.width());
    return shot;
  };
  int width = std::min(part.width(), framing.max_width);
  const bool is_png = framing.format == v1::IMAGE_FORMAT_PNG;
  if (is_png && part == whole && width == whole.width() &&
      png.size() <= max_image_bytes) {
    return finish(png, width, whole.height());
  }
  ASSIGN_OR_RETURN(const Image image, DecodePng(png));
  while (true) {
    const Image small = Shrink(image, part, width);
    ASSIGN_OR_RETURN(std::string bytes,
                     is_png ? EncodePng(small) : EncodeJpeg(small));
    if (bytes.size() <= max_image_bytes || width == 1) {
      return finish(std::move(bytes), small.width, small.height);
    }
    const double fit =
        std::sqrt(static_cast<double>(max_image_bytes) / bytes.size());
    width = std::max<int>(1, width * fit * 0.9);
  }
}

void Photograph(const Call& call, Instant deadline, const Framing& framing,
                Done<v1::ScreenshotResponse> done) {
  static constexpr size_t kRoomForOtherFields = 256;
  absl::StatusOr<Quota::Permit> place =
      call.lane->pictures().Take(call.task->identity()->account());
  if (!place.ok()) return done(place.status());
  Offload<v1::ScreenshotResponse>(
      call, call.lane->camera(), deadline, "screenshots",
      [call, framing, place = *std::move(place),
       picture = call.lane->NextPicture()]()
          -> absl::StatusOr<v1::ScreenshotResponse> {
        const absl::StatusOr<std::string>& png = call.lane->Develop(*picture);
        RETURN_IF_ERROR(png.status());
        const size_t room = call.max_reply_bytes -
                            std::min(call.max_reply_bytes, kRoomForOtherFields);
        ASSIGN_OR_RETURN(v1::ScreenshotResponse shot,
                         Frame(*png, framing, room));
        shot.set_serial(call.lane->serial());
        if (framing.snapshot) *shot.mutable_snapshot() = *framing.snapshot;
        return shot;
      },
      std::move(done));
}

Plan<Framing> LocateCrop(const Selector& selector, Duration timeout,
                         const Framing& framing) {
  return Read<Framing>::Planned(
      {.timeout = timeout, .slow = selector.slow()},
      [selector, framing](Lane& lane,
                          const Capture& capture) -> absl::StatusOr<Framing> {
        RETURN_IF_ERROR(capture.Unreadable());
        const ScenePtr scene = lane.SceneOf(capture);
        ASSIGN_OR_RETURN(const NodeId id, ChooseTarget(*scene, selector,
                                                       selector.Match(*scene)));
        Framing cropped = framing;
        cropped.crop = scene->screen()[id].shown;
        capture.FillSnapshot(cropped.snapshot.emplace());
        return cropped;
      });
}

}  // namespace

absl::StatusOr<Plan<v1::ScreenshotResponse>> PlanScreenshot(
    const v1::ScreenshotRequest& request, const std::string& path) {
  Framing framing;
  if (request.format() != v1::IMAGE_FORMAT_UNSPECIFIED)
    framing.format = request.format();
  ASSIGN_OR_RETURN(framing.max_width, CHECKED_NUMBER(path, request, max_width,
                                                     INT_MAX, 1, INT_MAX));
  ASSIGN_OR_RETURN(const Duration timeout,
                   CHECKED_DURATION(path, request, timeout, kReadTimeout));
  Plan<Framing> decide = [framing](const Call&, const Done<Framing>& done) {
    done(framing);
  };
  if (request.has_selector()) {
    ASSIGN_OR_RETURN(const Selector selector,
                     Selector::Compile(request.selector(), path + "selector"));
    decide = LocateCrop(selector, timeout, framing);
  }
  return [decide, timeout](const Call& call,
                           Done<v1::ScreenshotResponse> done) {
    decide(call, [call, timeout, done](const absl::StatusOr<Framing>& decided) {
      if (!decided.ok()) return done(decided.status());
      Photograph(call, call.DeadlineAfter(timeout), *decided, done);
    });
  };
}

}  // namespace uiwire
