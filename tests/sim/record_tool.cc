// `screenrecord`. Its films have an MP4's boxes, and no pictures.
#include "absl/strings/str_cat.h"
#include "tests/sim/tools.h"

namespace uiwire::sim {
namespace {

std::string Mp4Box(const std::string& type, const std::string& body) {
  std::string size = ToLittleEndian(8 + body.size());
  std::ranges::reverse(size);
  return size + type + body;
}

}  // namespace

int RunScreenrecord(const ToolCall& call) {
  const bool has_cap = call.Sdk() < 34;
  if (call.Has("--help")) {
    call.Err(absl::StrCat(
        "Usage: screenrecord [options] <filename>\n--time-limit TIME\n    Set "
        "the maximum recording time, in seconds.  Default",
        has_cap ? " / maximum is 180.\n"
                : " is 180. Set to 0\n    to remove the time limit.\n"));
    return 0;
  }
  const int limit = call.Has("--time-limit")
                        ? std::atoi(call.After("--time-limit").c_str())
                        : 180;
  if (has_cap && (limit < 1 || limit > 180)) {
    call.Err(absl::StrCat("Time limit ", limit,
                          "s outside acceptable range [1,180]\n"));
    return 2;
  }
  call.CatchInterrupt();
  const auto [number, speed] = call.phone.With([](PhoneState& state) {
    return std::pair(++state.recordings, state.options.recording_speed);
  });
  call.WriteFile(call.args.back(),
                 Mp4Box("ftyp", std::string("mp42\0\0\0\0isommp42", 16)));
  if (call.Strikes("encoder-failed")) {
    call.Err("Encoder failed (err=-38)\n");
    return 0;
  }
  call.Order('W',
             Mp4Box("mdat", std::string(300'000, static_cast<char>(number))));
  call.Sleep(limit == 0 ? 24 * 60min : limit * 1000ms / speed);
  if (call.Strikes("recorder-killed")) return ToolCall::kKilled;
  call.Order('W', Mp4Box("moov", Mp4Box("mvhd", std::string(100, '\0'))));
  return 0;
}

}  // namespace uiwire::sim
