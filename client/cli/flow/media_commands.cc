// Screenshots, recordings and the gallery.

#include <png.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "client/cli/artifacts.h"
#include "client/cli/flow/context.h"
#include "client/cli/transfer.h"

namespace uiwire::cli::flow {
namespace {

namespace fs = std::filesystem;

// A flow's variables can come from the screen, so they may not lead elsewhere.
fs::path OutputPath(const Context& context, const std::string& name) {
  const fs::path inside = fs::path(name).relative_path().lexically_normal();
  if (*inside.begin() == "..")
    throw BadValue(name + " is outside the output folder");
  return context.options.output_folder / inside;
}

fs::path MakeRoomFor(const fs::path& path) {
  std::error_code ignored;  // Writing reports it.
  fs::create_directories(path.parent_path(), ignored);
  return path;
}

std::string CapturePng(Context& context, const Step& step) {
  context.Settle();
  v1::ScreenshotRequest request;
  if (step.arguments.contains("cropOn")) {
    *request.mutable_selector() = context.SelectorFor(step.arguments["cropOn"]);
    context.AwaitVisible(request.selector(), step.lookup_time());
  }
  return context.phone.Call(&v1::UiService::Stub::Screenshot, request).image();
}

void TakeScreenshot(Context& context, const Step& step) {
  const fs::path path =
      OutputPath(context, step.arguments["path"].get<std::string>() + ".png");
  WriteFile(MakeRoomFor(path), CapturePng(context, step));
}

struct Picture {
  uint32_t width;
  uint32_t height;
  std::vector<uint8_t> rgb;
};

Picture DecodePng(const std::string& bytes, const std::string& name) {
  constexpr uint64_t kMostPixels = 50'000'000;
  png_image image = {.version = PNG_IMAGE_VERSION};
  if (png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()) !=
          0 &&
      uint64_t{image.width} * image.height <= kMostPixels) {
    image.format = PNG_FORMAT_RGB;
    Picture picture = {image.width, image.height,
                       std::vector<uint8_t>(PNG_IMAGE_SIZE(image))};
    if (png_image_finish_read(&image, nullptr, picture.rgb.data(), 0,
                              nullptr) != 0)
      return picture;
  }
  png_image_free(&image);
  throw BadValue(name + " is not a PNG of up to 50 megapixels");
}

// The share of pixels whose colours are within a tenth of the greatest
// distance.
double PercentAlike(const Picture& a, const Picture& b) {
  constexpr int kMostSquaredDistance = 3 * 255 * 255 / 100;
  size_t alike = 0;
  for (size_t i = 0; i < a.rgb.size(); i += 3) {
    int squared = 0;
    for (size_t j = i; j < i + 3; ++j)
      squared += (a.rgb[j] - b.rgb[j]) * (a.rgb[j] - b.rgb[j]);
    alike += squared <= kMostSquaredDistance;
  }
  return 300.0 * alike / a.rgb.size();
}

void AssertScreenshot(Context& context, const Step& step) {
  std::string name = step.arguments["path"];
  if (!name.ends_with(".png")) name += ".png";
  fs::path reference = fs::path(step.command.where.file).parent_path() / name;
  if (!fs::exists(reference) &&
      fs::exists(context.options.output_folder / name))
    reference = context.options.output_folder / name;
  if (!fs::exists(reference))
    throw StepFailure::Test("there is no picture " + reference.string() +
                            " to compare with");
  const Picture wanted = DecodePng(ReadFile(reference), reference);
  const Picture seen = DecodePng(CapturePng(context, step), "the screenshot");
  if (wanted.width != seen.width || wanted.height != seen.height) {
    throw StepFailure::Test(
        absl::StrFormat("the screen is %dx%d, and %s is %dx%d", seen.width,
                        seen.height, name, wanted.width, wanted.height));
  }
  const double threshold =
      ToNumber(TextOr(step.arguments, "thresholdPercentage", "95"));
  if (const double alike = PercentAlike(wanted, seen); alike < threshold)
    throw StepFailure::Test(
        absl::StrFormat("the screen is %.2f%% like %s, and must be %g%%", alike,
                        name, threshold));
}

void StartRecording(Context& context, const Step& step) {
  const fs::path path =
      OutputPath(context, step.arguments["path"].get<std::string>() + ".mp4");
  FinishRecording(context);
  v1::StartRecordingRequest request;
  *request.mutable_max_duration() = ToDuration(std::chrono::hours(1));
  context.phone.Call(&v1::DeviceService::Stub::StartRecording, request);
  context.recording_to = path;
}

void AddMedia(Context& context, const Step& step) {
  for (const Json& file : step.command.arguments["files"]) {
    const fs::path local = file.get<std::string>();
    const std::string ending =
        absl::AsciiStrToLower(local.extension().string());
    v1::UploadFileRequest request;
    request.set_path((ending == ".mp4" || ending == ".mov"
                          ? "/sdcard/Movies/"
                          : "/sdcard/Pictures/") +
                     local.filename().string());
    request.set_idempotency_key(Session::NewKey());
    Upload(context.phone.session(), request, local);
  }
  context.NoteInteraction();
}

}  // namespace

void FinishRecording(Context& context) {
  const std::optional<fs::path> path =
      std::exchange(context.recording_to, std::nullopt);
  if (!path) return;
  const v1::StopRecordingResponse film = context.phone.Call(
      &v1::DeviceService::Stub::StopRecording, v1::StopRecordingRequest());
  for (const std::string& part :
       SaveFilm(context.phone.session(), film, MakeRoomFor(*path)))
    context.result.videos.push_back(part);
}

Handlers MediaHandlers() {
  return {{"takeScreenshot", TakeScreenshot},
          {"assertScreenshot", AssertScreenshot},
          {"startRecording", StartRecording},
          {"stopRecording",
           [](Context& context, const Step&) { FinishRecording(context); }},
          {"addMedia", AddMedia}};
}

}  // namespace uiwire::cli::flow
