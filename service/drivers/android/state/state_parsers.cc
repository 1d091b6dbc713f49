#include "service/drivers/android/state/state_parsers.h"

#include <re2/re2.h>

#include <cmath>
#include <map>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "service/base/clock.h"
#include "service/base/error.h"
#include "service/base/mutex.h"
#include "service/base/text.h"
#include "service/drivers/android/dumpsys.h"

namespace uiwire::service {
namespace {

// Compiling takes far longer than matching. One pattern holds a name from the
// phone, so the cache has a limit.
std::shared_ptr<const RE2> Compiled(const std::string& pattern) {
  static auto& mutex = *new Mutex;
  static auto& cache = *new std::map<std::string, std::shared_ptr<const RE2>>;
  const MutexLock lock(mutex);
  if (cache.size() > 256) cache.clear();
  std::shared_ptr<const RE2>& compiled = cache[pattern];
  if (compiled == nullptr) compiled = std::make_shared<RE2>("(?m)" + pattern);
  return compiled;
}

// The first match of the pattern's one group. `^` and `$` are a line's.
template <typename T = std::string>
std::optional<T> Grab(absl::string_view text, const std::string& pattern) {
  T value;
  if (!RE2::PartialMatch({text.data(), text.size()}, *Compiled(pattern),
                         &value))
    return std::nullopt;
  return value;
}

// Phones may print numbers with a decimal comma.
std::optional<double> GrabDecimal(absl::string_view text,
                                  const std::string& pattern) {
  double value = 0;
  if (!absl::SimpleAtod(
          absl::StrReplaceAll(Grab(text, pattern).value_or(""), {{",", "."}}),
          &value))
    return std::nullopt;
  return value;
}

absl::Status NotReported(absl::string_view what,
                         absl::string_view output = "") {
  const std::string words = OneLine(output, 120);
  return Error(v1::REASON_UNSUPPORTED, "this phone does not report ", what,
               words.empty() ? "" : ": ", words);
}

// As in `+1d2h3m4s5ms`.
double SecondsIn(absl::string_view span) {
  double seconds = 0;
  for (const auto& [unit, size] : {std::pair("d", 86400.0),
                                   {"h", 3600},
                                   {"m(?:$|[^s])", 60},
                                   {"s", 1},
                                   {"ms", 0.001}}) {
    seconds +=
        size * Grab<int>(span, absl::StrCat("(\\d{1,6})", unit)).value_or(0);
  }
  return seconds;
}

// `fix` is what follows `Location[`.
std::optional<v1::LocationState> ParseFix(const std::string& fix) {
  constexpr char kNumber[] = R"(-?\d{1,3}[.,]\d{1,12})";
  const auto latitude = GrabDecimal(
      fix, absl::StrCat(R"(\A\S+ ()", kNumber, "),", kNumber, R"([ \]])"));
  const auto longitude = GrabDecimal(
      fix, absl::StrCat(R"(\A\S+ )", kNumber, ",(", kNumber, R"()[ \]])"));
  if (!latitude || !longitude) return std::nullopt;
  v1::LocationState location;
  location.set_provider(OneLine(fix.substr(0, fix.find(' '))));
  location.set_latitude(*latitude);
  location.set_longitude(*longitude);
  if (const auto meters = GrabDecimal(fix, R"( (?:hAcc|acc)=([\d.,]+))"))
    location.set_accuracy_meters(*meters);
  if (const auto meters = GrabDecimal(fix, R"( alt=(-?[\d.,]+))"))
    location.set_altitude_meters(*meters);
  location.set_mock(Grab(fix, R"( (mock)\b)").has_value());
  return location;
}

// Android 6's `df` gives sizes such as 5.4G.
int64_t BytesIn(const std::string& size) {
  const size_t unit = std::string("KMGT").find(size.back());
  return GrabDecimal(size, R"(([\d.]+))").value_or(0) *
         std::pow(1024, unit + 1);
}

}  // namespace

absl::StatusOr<v1::BatteryState> ParseBattery(absl::string_view output) {
  const auto number = [&](const char* key) {
    return Grab<int>(output, absl::StrCat("^ +", key, R"(: (-?\d{1,8})\s*$)"));
  };
  const auto level = number("level");
  const int scale = number("scale").value_or(100);
  if (!level || scale <= 0 || Grab(output, R"(^ +present: (\w+))") == "false")
    return NotReported("a battery", level ? "" : output);
  v1::BatteryState battery;
  battery.set_percent(
      std::clamp(std::round(100.0 * *level / scale), 0.0, 100.0));
  // Android counts from 1, for unknown.
  if (const int status = number("status").value_or(0) - 1;
      v1::BatteryStatus_IsValid(status))
    battery.set_status(static_cast<v1::BatteryStatus>(status));
  if (const int health = number("health").value_or(0) - 1;
      v1::BatteryHealth_IsValid(health))
    battery.set_health(static_cast<v1::BatteryHealth>(health));
  for (const char* source : {"AC", "USB", "Wireless", "Dock"}) {
    if (Grab(output, absl::StrCat("^ +", source, R"( powered: (\w+))")) ==
        "true")
      battery.add_power_sources(absl::AsciiStrToLower(source));
  }
  if (const auto tenths = number("temperature"))
    battery.set_temperature_celsius(*tenths / 10.0);
  if (const auto millivolts = number("voltage"))
    battery.set_voltage_millivolts(*millivolts);
  battery.set_technology(
      OneLine(Grab(output, R"(^ +technology: (.*\S))").value_or("")));
  battery.set_frozen(absl::StrContains(output, "UPDATES STOPPED"));
  return battery;
}

absl::StatusOr<v1::NetworkState> ParseNetwork(absl::string_view output) {
  v1::NetworkState network;
  if (const auto id = Grab(output, R"(^Active default network: (\S+))"))
    network.set_connected(*id != "none");
  if (const auto on = Grab<int>(output, R"(^airplane_mode_on=(\d))"))
    network.set_airplane_mode(*on != 0);
  // With two SIMs each has its own setting, and the plain one is stale.
  for (const char* pattern : {R"(^mobile_data=(\d))", R"(^sim_data=(\d))"}) {
    if (const auto on = Grab<int>(output, pattern))
      network.set_mobile_data_enabled(*on != 0);
  }
  // 2 is on in spite of airplane mode, and 3 is off because of it.
  if (const auto on = Grab<int>(output, R"(^wifi_on=(\d))"))
    network.set_wifi_enabled(*on == 1 || *on == 2);
  if (const auto state = Grab(output, "^Wifi is (enabled|disabled)"))
    network.set_wifi_enabled(*state == "enabled");
  if (const auto ssid = Grab(output, R"re(^Wifi is connected to "(.*)")re")) {
    network.set_wifi_ssid(ValidUtf8(*ssid));
    if (const auto rssi = Grab<int>(output, R"(^WifiInfo:.* RSSI: (-?\d+))"))
      network.set_wifi_rssi(*rssi);
  }
  static const RE2& listed =
      *new RE2(R"((?m)^\d+: ([\w.-]+)\s+inet6? ([0-9a-f:./]+))");
  re2::StringPiece rest(output.data(), output.size());
  for (std::string name, address;
       RE2::FindAndConsume(&rest, listed, &name, &address);) {
    if (name == "lo") continue;
    v1::NetworkAddress& added = *network.add_addresses();
    added.set_interface_name(name);
    added.set_address(address);
  }
  if (network.ByteSizeLong() == 0) return NotReported("its network");
  return network;
}

absl::StatusOr<v1::StorageState> ParseStorage(absl::string_view output) {
  const re2::StringPiece text(output.data(), output.size());
  std::string total, free;
  v1::StorageState storage;
  if (RE2::PartialMatch(text,
                        *Compiled(R"(Data-Free: (\d{1,12})K / (\d{1,12})K)"),
                        &free, &total) ||
      RE2::PartialMatch(
          text, *Compiled(R"(\s(\d{1,12}) +\d+ +(\d{1,12}) +\d+% /data)"),
          &total, &free)) {
    total += "K";
    free += "K";
  } else if (
      !RE2::PartialMatch(
          text,
          *Compiled(
              R"((?m)^/data +([\d.]{1,6}[KMGT]) +\S+ +([\d.]{1,6}[KMGT]) )"),
          &total, &free)) {
    return NotReported("its storage", output);
  }
  storage.set_total_bytes(BytesIn(total));
  storage.set_free_bytes(BytesIn(free));
  return storage;
}

absl::StatusOr<v1::DisplayState> ParseDisplay(absl::string_view all) {
  const std::string output = WithoutOtherDisplays(all);
  v1::DisplayState display;
  if (const auto state = Grab(output, R"(\bmWakefulness=([A-Z]\w+))"))
    display.set_awake(*state == "Awake" || *state == "Dreaming");
  if (const auto locked = Grab(
          output,
          R"((?:KeyguardServiceDelegate\s+showing|\bmShowingLockscreen)=(true|false))"))
    display.set_locked(*locked == "true");
  if (const auto turns = Grab<int>(output, R"(\bmRotation=([0-3])\b)")) {
    display.set_rotation(*turns);
  } else if (const auto degrees = Grab<int>(
                 output, R"(\bmRotation=ROTATION_(0|90|180|270)\b)")) {
    display.set_rotation(*degrees / 90);
  }
  if (const std::optional<Rect> size =
          FindDisplay(output, display.rotation())) {
    display.set_width(size->width());
    display.set_height(size->height());
  }
  for (const char* kind : {"Physical", "Override"}) {
    if (const auto density =
            Grab<int>(output, absl::StrCat(kind, R"( density: (\d+))")))
      display.set_density(*density);
  }
  if (const auto night = Grab(output, R"(Night mode: (yes|no)\b)"))
    display.set_dark_mode(*night == "yes");
  if (display.ByteSizeLong() == 0) return NotReported("its display", output);
  return display;
}

absl::StatusOr<v1::AudioState> ParseAudio(absl::string_view output) {
  v1::AudioState audio;
  for (int stream = v1::AUDIO_STREAM_CALL; stream <= v1::AudioStream_MAX;
       ++stream) {
    const std::string name(absl::StripPrefix(
        v1::AudioStream_Name(static_cast<v1::AudioStream>(stream)),
        "AUDIO_STREAM_"));
    const std::string block =
        Grab(output, absl::StrCat("^- STREAM_(?:VOICE_)?", name,
                                  R"((?: .*)?:\s*\n((?: .*\n?)+))"))
            .value_or("");
    // Older releases give a level for each output, and name the one in use.
    const std::string device =
        Grab(block, R"(Devices: (\w+))").value_or("speaker");
    std::optional<int> level = Grab<int>(block, R"(streamVolume: ?(\d+))");
    if (!level)
      level = Grab<int>(
          block, absl::StrCat(R"(Current:.*\()", device, R"(\): (\d+))"));
    if (!level) level = Grab<int>(block, R"(Current:.*\(default\): (\d+))");
    const auto highest = Grab<int>(block, R"(Max: (\d+))");
    if (!level || !highest) continue;
    v1::StreamVolume& volume = *audio.add_volumes();
    volume.set_audio_stream(static_cast<v1::AudioStream>(stream));
    volume.set_level(*level);
    volume.set_min_level(Grab<int>(block, R"(Min: (\d+))").value_or(0));
    volume.set_max_level(*highest);
    volume.set_muted(Grab(block, R"(^ +Muted: (\w+))") == "true");
  }
  if (audio.volumes().empty()) return NotReported("its volumes", output);
  return audio;
}

absl::StatusOr<v1::LocationState> ParseLocation(absl::string_view output) {
  std::optional<v1::LocationState> newest;
  std::optional<double> newest_at;  // In seconds since boot.
  bool in_old_list = false;
  for (const absl::string_view raw : absl::StrSplit(output, '\n')) {
    const absl::string_view line = absl::StripAsciiWhitespace(raw);
    const size_t start = line.find("Location[");
    if (start == absl::string_view::npos)
      in_old_list = line == "Last Known Locations:";
    if (start == absl::string_view::npos ||
        !(in_old_list || absl::StartsWith(line, "last location=")))
      continue;
    const std::string fix(line.substr(start + 9));
    const auto span = Grab(fix, R"( et=\+([\dhmsd]+))");
    const std::optional<double> at =
        span ? std::optional(SecondsIn(*span)) : std::nullopt;
    if (const auto location = ParseFix(fix);
        location && (!newest || at > newest_at)) {
      newest = location;
      newest_at = at;
    }
  }
  if (!newest)
    return Error(v1::REASON_UNSUPPORTED,
                 "the phone has no last known location, or hides it");
  if (const auto uptime = GrabDecimal(output, R"(^uptime=(\d{1,9}\.\d+))");
      newest_at && uptime >= newest_at) {
    newest->mutable_age()->set_seconds(*uptime - *newest_at);
  }
  return *newest;
}

absl::StatusOr<v1::FlashlightState> ParseFlashlight(absl::string_view output) {
  const auto on = Grab<int>(output, R"(^([01])\s*$)");
  if (!on) return NotReported("its flashlight to the shell");
  v1::FlashlightState flashlight;
  flashlight.set_on(*on == 1);
  return flashlight;
}

}  // namespace uiwire::service
