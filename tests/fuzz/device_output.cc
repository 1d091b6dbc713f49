#include "service/base/text.h"
#include "service/drivers/android/state/state_parsers.h"
#include "service/drivers/android/uiautomator/dump_output.h"
#include "service/drivers/webdriver/webdriver.h"
#include "tests/fuzz/fuzz.h"

namespace uiwire::service::fuzz {

void Fuzz(absl::string_view input) {
  if (input.empty()) return;
  const int exit_code = static_cast<uint8_t>(input[0]);
  const std::string out(input.substr(1));

  ScreenCache cache;
  const Reading reading =
      InterpretDump({.out = out, .exit_code = exit_code}, cache);
  Require(ValidUtf8(reading.output) == reading.output,
          "a tool's words become UTF-8");

  const auto check = [&](auto parse) {
    if (auto state = parse(out); state.ok())
      Require(state->ParseFromString(state->SerializeAsString()),
              "a state can be sent");
  };
  check(ParseBattery);
  check(ParseNetwork);
  check(ParseStorage);
  check(ParseDisplay);
  check(ParseAudio);
  check(ParseLocation);
  check(ParseFlashlight);

  const adb::Deadline deadline = adb::After(10s);
  adb::Fd peer;
  HttpClient http([&](adb::Deadline) { return SocketWith(out, peer); });
  if (!http.Connect(deadline).ok()) return;
  const HttpReply reply =
      http.Exchange({"GET", "/source"}, deadline).value_or(HttpReply{200, out});
  if (const auto parsed = ParseWebDriverReply(reply); parsed.ok())
    IdIn(parsed->value, "sessionId");
}

}  // namespace uiwire::service::fuzz
