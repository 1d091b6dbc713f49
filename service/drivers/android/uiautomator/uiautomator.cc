#include "service/drivers/android/uiautomator/uiautomator.h"

#include "service/drivers/android/uiautomator/dump_output.h"

namespace uiwire::service {

Reading UiAutomator::Capture() {
  // The tool allows itself 5 s to connect and 10 s to find the screen idle.
  constexpr Duration kDumpLimit = 30s;
  const absl::StatusOr<adb::CommandResult> result =
      shell_.Run(DumpCommand(), kDumpLimit);
  Reading reading =
      result.ok() ? InterpretDump(*result, cache_) : Reading{result.status()};
  reading.driver = v1::DRIVER_UIAUTOMATOR;
  reading.proves_still = true;  // It waits for a second of quiet.
  return reading;
}

}  // namespace uiwire::service
