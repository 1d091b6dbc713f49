#include "adb/device_list.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace uiwire::adb {
namespace {

constexpr const char* kStates[] = {
    "device",     "offline",  "unauthorized",  "authorizing", "connecting",
    "bootloader", "recovery", "rescue",        "sideload",    "host",
    "unknown",    "detached", "no permissions"};

// The state that `text` starts with as a whole word.
std::optional<absl::string_view> LeadingState(absl::string_view text) {
  for (const absl::string_view state : kStates) {
    if (absl::StartsWith(text, state) &&
        (text.size() == state.size() || text[state.size()] == ' ' ||
         text[state.size()] == ';')) {
      return state;
    }
  }
  return std::nullopt;
}

absl::string_view ValueAfter(absl::string_view line, absl::string_view key) {
  const size_t at = line.rfind(key);
  if (at == absl::string_view::npos) return {};
  line.remove_prefix(at + key.size());
  return line.substr(0, line.find(' '));
}

std::optional<ListedDevice> ParseLine(absl::string_view line) {
  if (const size_t tab = line.find('\t'); tab != absl::string_view::npos) {
    const absl::string_view rest = line.substr(tab + 1);
    return ListedDevice{std::string(line.substr(0, tab)),
                        std::string(LeadingState(rest).value_or(rest))};
  }
  // The serial is padded to 22 columns, and ends where a state begins.
  constexpr size_t kSerialColumns = 22;
  for (size_t space = line.find(' ', kSerialColumns);
       space != absl::string_view::npos; space = line.find(' ', space + 1)) {
    const absl::string_view rest = line.substr(space + 1);
    const std::optional<absl::string_view> state = LeadingState(rest);
    if (!state) continue;
    ListedDevice device = {
        std::string(absl::StripTrailingAsciiWhitespace(line.substr(0, space))),
        std::string(*state), std::string(ValueAfter(rest, " model:"))};
    if (!absl::SimpleAtoi(ValueAfter(rest, " transport_id:"),
                          &device.transport_id)) {
      device.transport_id = 0;
    }
    return device;
  }
  return std::nullopt;
}

}  // namespace

std::vector<ListedDevice> ParseDeviceList(absl::string_view text) {
  std::vector<ListedDevice> devices;
  for (const absl::string_view line :
       absl::StrSplit(text, absl::ByAnyChar("\r\n"), absl::SkipEmpty())) {
    std::optional<ListedDevice> device = ParseLine(line);
    // adb would let an empty serial select some other device.
    if (device && !device->serial.empty()) devices.push_back(*device);
  }
  return devices;
}

}  // namespace uiwire::adb
